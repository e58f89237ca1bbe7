import type { MockAnswer, Test } from '#compiler/test/model.ts';
import type { VirtualClock } from '#engine/clock.ts';
import type { Site } from '#loader/site.ts';
import { FaultError } from '#model/fault.ts';
import type { Json, JsonObject } from '#model/json.ts';
import { failureAt, type TestFailure } from './failure.ts';
import { matchesExpected } from './match.ts';

/** A test's mocks while it runs: the remaining answers, the recorded calls and the refused calls. */
export class Mocks {
  /** By callee: the arguments of each call, attempts included. */
  readonly calls = new Map<string, JsonObject[]>();
  /** They fail the test, whether or not the run catches the fault. */
  readonly refusals = new Map<string, TestFailure>();
  private readonly used = new Set<MockAnswer>();

  constructor(
    private readonly test: Test,
    readonly clock: VirtualClock,
  ) {}

  /** Records a call, and returns its answer if the callee is mocked. */
  take(callee: string, input: JsonObject): MockAnswer | undefined {
    const calls = this.calls.get(callee) ?? [];
    this.calls.set(callee, calls);
    calls.push(input);
    const mock = this.test.mocks.get(callee);
    if (!mock) return undefined;
    const fitting = mock.answers.filter(({ when }) => !when || matchesExpected(when, input));
    const answer = fitting.find((each) => !this.used.has(each)) ?? fitting.findLast(({ when }) => when ?? mock.always);
    if (!answer) {
      const message = `The mock of ${callee} has no answer for call ${calls.length}, with ${JSON.stringify(input)}.`;
      throw this.refuse(callee, message, mock.site);
    }
    this.used.add(answer);
    return answer;
  }

  /** The next message for a `receive`. Without one, the step waits until its time is up. */
  takeMessage(callee: string): MockAnswer | undefined {
    const answer = this.test.mocks.get(callee)?.answers.find((each) => !this.used.has(each));
    if (answer) this.used.add(answer);
    return answer;
  }

  /** Waits for the answer's delay, and then returns its result or throws its fault. */
  async give({ afterSeconds, result, fault }: MockAnswer): Promise<Json> {
    if (afterSeconds) await this.clock.sleep(afterSeconds * 1000);
    if (fault) throw FaultError.of(fault);
    return result;
  }

  /** Fails the test, once for each `subject`, and returns the fault to raise in the run. */
  refuse(subject: string, message: string, site: Site = this.test.site.at('mocks')): FaultError {
    if (!this.refusals.has(subject)) this.refusals.set(subject, failureAt(site, message));
    return new FaultError('Platform.Failed', message);
  }

  unmocked(callee: string, input: JsonObject): FaultError {
    const advice = 'A test reaches no real service: add it to "mocks".';
    return this.refuse(callee, `${callee} has no mock, and is called with ${JSON.stringify(input)}. ${advice}`);
  }
}
