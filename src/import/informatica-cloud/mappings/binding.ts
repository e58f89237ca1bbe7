import { TEXT } from '#model/column-types.ts';
import type { ImportContext } from '../../asset.ts';
import { withheldSetting } from '../../credentials.ts';
import type { FlowParameter } from '../../dataflow/dataflow.ts';
import { type FlowNote, gap } from '../../dataflow/notes.ts';
import { CloudObject } from './entry.ts';
import { fieldOf } from './field-rules.ts';

/** What a mapping task gives its mapping. With no task, the mapping's own defaults. */
export class TaskBinding {
  constructor(
    readonly context: ImportContext,
    private readonly mapping: CloudObject,
    private readonly task = new CloudObject({}),
    private readonly filed: (name: string) => string | undefined = () => undefined,
  ) {}

  /** The same task's binding of a mapplet. */
  of(mapplet: CloudObject): TaskBinding {
    return new TaskBinding(this.context, mapplet, this.task, this.filed);
  }

  /** The task's settings for a source, a lookup or a target, which it lists under that name or its parameter's. */
  settingsOf(transformation: CloudObject): CloudObject {
    const adapter = transformation.at('dataAdapter');
    const names = [transformation.name, adapter.text('connectionId'), adapter.at('object').name].map((name) =>
      name.replaceAll('$', ''),
    );
    const all = this.task.list('parameters').filter((each) => /SOURCE|TARGET|LOOKUP/.test(each.text('type')));
    return (
      all.find((each) => each.at('uiProperties').text('originalPath') === transformation.name) ??
      all.find((each) => names.includes(each.name.replaceAll('$', ''))) ??
      new CloudObject({})
    );
  }

  /** One of a transformation's advanced properties, which the task may override. */
  property(transformation: CloudObject, name: string): string {
    return this.settingsOf(transformation).at('runtimeAttrs').text(name) || transformation.property(name);
  }

  sequenceValue(name: string): string {
    const sequence = this.task.list('sequences').find((each) => each.text('txName') === name);
    return sequence?.text('currentValue') ?? '';
  }

  /** Text with the value of each input parameter, `$name$`, in its place. */
  filled(text: string, owner: string, notes: FlowNote[]): string {
    return text.replace(/(?<!\$)\$(\w+)\$/g, (written, name: string) => {
      const declared = this.mapping.list('parameters').find((each) => each.name === name);
      if (!declared) return written;
      const value =
        this.filed(name) ?? (this.task.named('parameters', written, 'text') || declared.text('defaultValue'));
      if (!value) notes.push(gap('design-parameter', `${owner} leaves ${written} to the task.`));
      return withheldSetting(name, value) || 'NULL';
    });
  }

  /** Its in-out parameters, and the input parameters that a parameter file may set as `$$name`. */
  get parameters(): FlowParameter[] {
    const inOut = this.mapping.list('variables').map((variable): FlowParameter => {
      const name = variable.name.replace(/^\$+/, '');
      const own = this.task.list('inOutParameters').find((each) => each.name.replace(/^\$+/, '') === name);
      const initial =
        own?.text('currentValue') || own?.text('initialValue') || variable.text('defaultValue') || undefined;
      return {
        name,
        type: fieldOf(variable).type,
        description: variable.description,
        initial,
        given: this.filed(name),
      };
    });
    const texts = this.mapping.list('parameters').filter((each) => each.at('anonymousType').kind === 'StringParamType');
    return [
      ...inOut,
      ...texts.map(
        (each): FlowParameter => ({
          name: each.name,
          type: TEXT,
          description: each.description,
          initial: this.task.named('parameters', `$${each.name}$`, 'text') || each.text('defaultValue') || undefined,
          given: this.filed(each.name),
          onlyIfUsed: true,
        }),
      ),
    ];
  }
}
