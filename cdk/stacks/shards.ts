import { createHash } from 'node:crypto';
import { NestedStack } from 'aws-cdk-lib';
import { Construct } from 'constructs';

/** A stack holds 500 resources. Never change this number: it would move every resource to another stack. */
const SHARDS = 8;

/**
 * Nested stacks for resources that a project has hundreds of. The stack depends only on the resource's name, so adding
 * or removing others never moves it. They are deployed and rolled back together, and an empty one is removed.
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
