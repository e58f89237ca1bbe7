import type { JsonataNode } from '#compiler/asl/lint/syntax.ts';

/** AWS documents only the one-second limit. The other limits are where it has been observed to fail. */
const MAX_MS = 1000;
export const MAX_DEPTH = 100;
export const MAX_ARRAY_LENGTH = 873_782;
const MAX_STRING_LENGTH = 2 ** 23 - 1;

const NODES_BETWEEN_CHECKS = 64;

interface Frame {
  readonly node: JsonataNode;
  /** The items of this array or object that wait for their turn. */
  waiting?: (() => void)[];
}

/** Enforces AWS's limits on depth, time and size for one evaluation. jsonata calls it around every node. */
export class Meter {
  readonly #containers: ReadonlyMap<JsonataNode, JsonataNode>;
  readonly #stack: Frame[] = [];
  #nodes = 0;
  #began: { readonly wall: number; readonly cpu: NodeJS.CpuUsage } | undefined;

  /** `containers` gives, for each item of an array or value of an object, the node that builds the whole. */
  constructor(containers: ReadonlyMap<JsonataNode, JsonataNode>) {
    this.#containers = containers;
  }

  enter(node: JsonataNode): Promise<void> | undefined {
    if (++this.#nodes % NODES_BETWEEN_CHECKS === 0) this.#checkTime();
    const container = this.#containers.get(node);
    const parent = this.#stack.at(-2);
    if (container && parent?.node === container && this.#stack.at(-1)?.node !== container) {
      // jsonata begins all items at once, which would make width look like depth. They run one at a time instead.
      return new Promise((resolve) => {
        parent.waiting ??= [];
        parent.waiting.push(() => {
          this.#stack.push({ node });
          resolve();
        });
      });
    }
    if (this.#stack.push({ node }) > MAX_DEPTH) throw new Error('Stack overflow error: the expression nests too deep.');
    return undefined;
  }

  exit(result: unknown): void {
    const longest = typeof result === 'string' ? MAX_STRING_LENGTH : MAX_ARRAY_LENGTH;
    if ((typeof result === 'string' || Array.isArray(result)) && result.length > longest) {
      throw new Error('Expression evaluation memory limit exceeded.');
    }
    this.#stack.pop();
    this.#stack.at(-1)?.waiting?.shift()?.();
  }

  /** The CPU time must be exceeded too, or a busy machine would fail a valid expression. */
  #checkTime(): void {
    this.#began ??= { wall: performance.now(), cpu: process.cpuUsage() };
    if (performance.now() - this.#began.wall < MAX_MS) return;
    if (process.cpuUsage(this.#began.cpu).user / 1000 > MAX_MS) throw new Error('Expression evaluation timeout.');
  }
}
