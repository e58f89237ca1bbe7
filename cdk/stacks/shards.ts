import { createHash } from 'node:crypto';
import { NestedStack } from 'aws-cdk-lib';
import { Construct } from 'constructs';

/** A stack holds 500 resources. Never change this number: it would move every resource to another stack. */
const SHARDS = 8;

/**
 * Nested stacks for what a project has hundreds of. A name alone says which stack it is in, so adding or removing other
 * names never moves it. Being nested, they are deployed and rolled back as one, and a stack that empties is removed.
 */
export class Shards extends Construct {
  private readonly stacks = new Map<number, NestedStack>();

  /**
   * A new scope for what has this name. Without one, ids that differ only in punctuation would be taken for the same.
   */
  place(name: string): Construct {
    const index = createHash('sha256').update(name).digest().readUInt8() % SHARDS;
    const stack = this.stacks.get(index) ?? new NestedStack(this, String(index));
    this.stacks.set(index, stack);
    return new Construct(stack, name);
  }
}
