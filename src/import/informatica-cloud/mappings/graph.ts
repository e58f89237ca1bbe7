import type { Dataflow, FlowNode, FlowParameter, Outlet } from '../../dataflow/dataflow.ts';
import { type FlowNote, gap, gapIf } from '../../dataflow/notes.ts';
import { tooManyMapplets } from '../../dataflow/settings.ts';
import { placeholder } from '../../placeholders.ts';
import type { TaskBinding } from './binding.ts';
import type { CloudObject } from './entry.ts';
import { applyRules, arriving, type Flowing, fieldOf, isSelective } from './field-rules.ts';
import { type Group, type Reading, type Transformation, unsupported } from './reading.ts';
import { readTransformation } from './transformations.ts';

/** The output of one group of a transformation. */
interface Leaving {
  readonly outlet: Outlet;
  readonly fields: readonly Flowing[];
  readonly isOpen: boolean;
}

const NOTHING: Leaving = { outlet: { node: '' }, fields: [], isOpen: false };

/** Where a mapplet stands in the mapping around it. */
interface Site {
  readonly prefix: string;
  readonly user?: Transformation;
  readonly around: readonly CloudObject[];
}

export function readGraph(graph: CloudObject, name: string, description: string, binding: TaskBinding): Dataflow {
  const made = { nodes: [], parameters: [], mapplets: 0 };
  const reader = new GraphReader(graph, binding, { prefix: '', around: [] }, made);
  for (const entry of graph.list('transformations')) reader.leaving(entry, '');
  return {
    name,
    description,
    nodes: made.nodes,
    parameters: made.parameters,
    notes: [],
    rejectsTo: () => placeholder('Files', 'files', binding.context),
  };
}

/** Links join groups rather than fields, so this works out the fields on each link, starting from the sources. */
class GraphReader {
  private readonly read = new Map<string, (group: string) => Leaving>();

  constructor(
    private readonly graph: CloudObject,
    private readonly binding: TaskBinding,
    private readonly site: Site,
    private readonly made: { readonly nodes: FlowNode[]; readonly parameters: FlowParameter[]; mapplets: number },
  ) {
    made.parameters.push(...binding.parameters);
  }

  leaving(entry: CloudObject, group: string): Leaving {
    if (!this.read.has(entry.name)) {
      // A placeholder until it is read, so that a cycle of links terminates.
      this.read.set(entry.name, () => NOTHING);
      this.read.set(entry.name, this.add(entry));
    }
    return this.read.get(entry.name)?.(group) ?? NOTHING;
  }

  private add(entry: CloudObject): (group: string) => Leaving {
    const name = this.site.prefix + entry.name;
    const notes: FlowNote[] = [];
    const taken = entry
      .list('groups')
      .filter((group) => group.flag('input'))
      .map((group) => this.group(entry, group, notes));
    const isOpen = taken.some((group) => group.isOpen);
    const input = taken[0] ?? { name: '', ports: [] };
    const it: Transformation = {
      entry,
      name,
      groups: taken,
      input,
      isOpen,
      loadOrder: loadOrderOf(entry, this.graph),
      binding: this.binding,
      notes,
    };
    const inner = entry.kind === 'TmplMapplet' ? this.mapplet(it) : undefined;
    if (typeof inner === 'function') return inner;

    const { body, fields, before = [] } = inner ?? this.edge(it) ?? readTransformation(it);
    this.made.nodes.push(...before, { ...body, name, description: entry.description, notes });
    const opens =
      body.kind === 'unsupported' ||
      (['TmplSource', 'TmplLookup'].includes(entry.kind) && entry.list('fields').length === 0);
    return (group) => ({
      outlet: { node: name, group: body.kind === 'router' ? group : undefined },
      fields,
      isOpen: isOpen || opens,
    });
  }

  private group(owner: CloudObject, group: CloudObject, notes: FlowNote[]): Group & { isOpen: boolean } {
    const links = this.graph.list('links').filter((link) => link.at('toGroup').is(group));
    const given = links.map((link) => ({
      from: link.at('fromTransformation'),
      ...this.leaving(link.at('fromTransformation'), link.at('fromGroup').name),
    }));
    const fields = given.flatMap(({ from, outlet, fields }) => arriving(group, from, outlet, fields));
    const isOpen = given.some((each) => each.isOpen);
    const isUnknown = isOpen && fields.length === 0;
    notes.push(
      ...gapIf(
        isUnknown && isSelective(group),
        'design-parameter',
        `${owner.name} has field rules for fields that only the task knows.`,
      ),
    );
    return {
      name: group.name,
      ports: applyRules(group, fields, owner.name, notes),
      links: given.map(({ outlet }) => outlet),
      isOpen,
    };
  }

  /** Inlines a mapplet's transformations. */
  private mapplet(it: Transformation): Reading | ((group: string) => Leaving) {
    const guid = it.entry.id('saasMappletId');
    const graph = this.binding.context.find('mapplet', { guid })?.offers?.graph;
    if (!graph || this.site.around.includes(graph)) {
      const cause = this.binding.context.has('mapplet', { guid }) ? 'unsupported-transformation' : 'missing-dependency';
      return unsupported(
        it,
        gap(cause, `The mapplet of ${it.name} is not in the export, or was not made in Informatica Cloud.`),
      );
    }
    const refusal = tooManyMapplets(this.made.mapplets++);
    if (refusal) return unsupported(it, refusal);
    const site = { prefix: `${it.name}.`, user: it, around: [...this.site.around, graph] };
    const reader = new GraphReader(graph, this.binding.of(graph), site, this.made);
    const all = graph.list('transformations');
    for (const entry of all) reader.leaving(entry, '');
    const outputs = all.filter(({ kind }) => kind === 'TmplOutput');
    return (group) => {
      const output = outputs.find(({ name }) => name === group) ?? outputs[0];
      return output ? reader.leaving(output, '') : NOTHING;
    };
  }

  /** A mapplet's Input or Output, which only names fields. */
  private edge(it: Transformation): Reading | undefined {
    const { entry, notes } = it;
    const { user } = this.site;
    if (!user || !['TmplInput', 'TmplOutput'].includes(entry.kind)) return undefined;
    const fields = entry.list('fields').map(fieldOf);
    const isInput = entry.kind === 'TmplInput';
    const given = isInput ? (user.groups.find(({ name }) => name === entry.name) ?? user.input) : it.input;
    const mapper = isInput ? user.entry : entry;
    const pairs = [
      ...mapper
        .at('fieldMapping')
        .list('fields')
        .map((each) => [each.at('adapterField').name || each.at('txField').name, each.name]),
      ...mapper
        .at('manualMappings')
        .list('mappingList')
        .map((each) => [each.at('toField').name, each.text('fromFieldName')]),
    ];
    const ports = fields.map((field) => {
      const from = pairs.length > 0 ? pairs.find(([to]) => to === field.name)?.[1] : field.name;
      return { ...field, from: given.ports.find(({ name }) => name.toLowerCase() === from?.toLowerCase())?.from };
    });
    if (isInput) notes.push(...user.notes);
    notes.push(
      ...gapIf(
        fields.length > 0 && ports.every(({ from }) => !from),
        'invalid-mapping',
        `No field is mapped to ${it.name}.`,
      ),
    );
    return { body: { kind: 'expression', fields: [], inputs: [{ ports, links: given.links ?? [] }] }, fields };
  }
}

/** Without a load order, independent flows run concurrently, so any order is valid. */
function loadOrderOf({ name }: CloudObject, graph: CloudObject): number {
  const key = graph.keys.find((each) => /(flow|load).*order/i.test(each)) ?? '';
  const order = graph.at(key);
  const flows = [...graph.list(key), ...order.keys.flatMap((each) => order.list(each))];
  const namesUnder = (flow: CloudObject, each: string): string[] => [
    flow.text(each),
    flow.at(each).name,
    ...flow.texts(each),
    ...flow.list(each).map((item) => item.name),
  ];
  return flows.findIndex((flow) => flow.keys.some((each) => namesUnder(flow, each).includes(name)));
}
