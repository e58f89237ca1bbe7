import type { Element } from 'slimdom';
import { isCredentialName } from '../../credentials.ts';
import { all, attribute } from '../../elements.ts';
import { fieldName, Names } from '../../names.ts';
import { descriptionOf } from '../../written.ts';

/** A connector attribute, whose value each connection sets. */
export interface Attribute {
  /** As the export has it. A credential that was written into an action has none. */
  readonly original?: string;
  readonly name: string;
  readonly description?: string;
  /** Never to be written out unless it is known to be no credential. */
  readonly sample?: string;
  isSecret: boolean;
}

/** A connector's connection attributes, and one more for each credential that is found in its actions. */
export class Attributes {
  readonly list: Attribute[];
  private readonly names = new Names();
  private readonly lifted = new Map<string, Attribute>();

  constructor(connector: Element) {
    this.list = all(connector, 'connectionAttributes/connectionAttribute').map((element) => {
      const original = attribute(element, 'name') ?? '';
      const isMarked = ['masked', 'encrypt', 'encrypted'].some((mark) => attribute(element, mark) === 'true');
      return {
        original,
        name: this.names.take(fieldName(original)),
        description: descriptionOf(attribute(element, 'description')),
        sample: attribute(element, 'testWith'),
        isSecret: isMarked || attribute(element, 'type') === 'password' || isCredentialName(original),
      };
    });
  }

  /** Extracts a credential to an attribute, and returns the formula for it. Equal credentials share an attribute. */
  lift(preferred: string, value: string): string {
    let lifted = this.lifted.get(value);
    if (!lifted) {
      const description = 'It was written into the connector.';
      lifted = { name: this.names.take(fieldName(preferred.replace(/.*:/, ''))), description, isSecret: true };
      this.lifted.set(value, lifted);
      this.list.push(lifted);
    }
    return codeOf(lifted);
  }

  /** The attribute that a formula is, if it is nothing else. */
  of(code: string): Attribute | undefined {
    return this.list.find((each) => codeOf(each) === code);
  }
}

export function codeOf({ name }: Attribute): string {
  return `$connection.${name}`;
}
