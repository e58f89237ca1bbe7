import { FaultError } from '#model/fault.ts';
import { DAY_MS, offsetText } from '#model/time.ts';
import { hasOffset, isIsoTime, ZoneClock } from '../../clock.ts';
import { allRows, type DriverConnection, type DriverStatement } from '../../driver.ts';
import { maskSql } from '../../sql-text.ts';
import { toCell } from '../../values.ts';
import { mysql } from './dialect.ts';
import { TimestampFinder } from './timestamps.ts';

const HALF_YEAR_MS = 182.625 * DAY_MS;
const HANDLES_ROWS =
  /^\s*(?:select|with|insert|replace|update|delete|call|do|set|begin|\(|create\b.*\b(?:temporary|select)\b)/is;
const WRITES = /^\s*(?:insert|replace|update|delete|call)\b/i;
const DEFINES = /^\s*create\b[^(]*\b(?:view|trigger|procedure|function|event)\b/i;

/**
 * The time zone in which a session formats and parses a TIMESTAMP, which never has an offset. With today's fixed
 * offset, a TIMESTAMP that is only passed in or out is exact, as is the current time. Any other use needs the project's
 * named zone. A server may lack that zone's rules, and even with them a time in the repeated daylight saving hour is
 * ambiguous. Both cases are faults.
 */
export class SessionZone {
  readonly clock: ZoneClock;
  /** The project's zone has changed its offset in this century. */
  private readonly shifts: boolean;
  private readonly finder: TimestampFinder;
  /** The user's own SQL has set the session's zone. */
  private setByUser = false;
  private hasRules: boolean | undefined;
  /** The session's offset. Undefined while it uses the project's named zone. */
  private offset: number | undefined;

  constructor(
    private readonly connection: Pick<DriverConnection, 'run' | 'read'>,
    private readonly name: string,
  ) {
    this.clock = new ZoneClock(name);
    this.finder = new TimestampFinder(connection);
    const offsets = new Set<number>();
    for (let at = Date.UTC(2000, 0, 15); at < Date.now() + 2 * HALF_YEAR_MS; at += HALF_YEAR_MS) {
      offsets.add(this.clock.offsetAt(at));
    }
    this.shifts = offsets.size > 1;
  }

  /** Clears what is cached, and gives the setting that the caller must make. */
  reset(): string {
    this.finder.forget();
    // The tables may have been loaded since.
    this.hasRules ||= undefined;
    [this.offset, this.setByUser] = [this.clock.offsetAt(Date.now()), false];
    return this.setting(this.offset);
  }

  /** Switches to the zone that a user's statement needs, and returns the statement with its times in that zone. */
  async fit(statement: DriverStatement): Promise<DriverStatement> {
    const { text, values = [] } = statement;
    const code = maskSql(text, mysql);
    this.setByUser ||= /^\s*set\b.*\btime_zone\s*:?=/is.test(code);
    if (this.setByUser) return statement;
    if (/^\s*(?:create|alter|drop|rename)\b/i.test(code)) this.finder.forget();
    const matters = this.shifts || values.some((value) => typeof value === 'string' && hasOffset(value));
    if (!matters || !HANDLES_ROWS.test(code) || DEFINES.test(code)) return statement;

    const { needsRules, parameters, hasTimes } = await this.finder.useIn(text);
    const isStamp = (index: number): boolean => parameters.get(index)?.includes('timestamp') ?? false;
    const unread = values.some((value, index) => isStamp(index) && value !== null && !isIsoTime(String(value)));
    const cause = needsRules ?? (unread ? 'a TIMESTAMP that is not given in ISO 8601' : undefined);
    await (WRITES.test(code) ? this.enterToWrite(cause, values) : this.enter(cause));
    const fitted = values.map((value, index) => {
      if (typeof value !== 'string') return value;
      const types = parameters.get(index) ?? [];
      if (isStamp(index) || (cause && types.length === 0)) return this.toServer(value);
      if (types.includes('datetime') || (hasTimes && types.length === 0)) return this.clock.local(value);
      return types.includes('date') ? toCell(value, { name: '', type: 'date' }, this.clock) : value;
    });
    return { ...statement, values: fitted };
  }

  /** What in this SQL, or in the triggers and routines that it reaches, needs the zone's rules. */
  async needsRules(sql: string): Promise<string | undefined> {
    return this.shifts ? (await this.finder.useIn(sql)).needsRules : undefined;
  }

  /** Like `enter`, but prefers the named zone where it does no harm, since triggers may be hidden from this user. */
  async enterToWrite(cause: string | undefined, values: readonly unknown[]): Promise<void> {
    const isAmbiguous = (time: unknown): boolean => typeof time === 'string' && this.clock.needsOffset(time);
    const harmless = this.shifts && ![new Date().toISOString(), ...values].some(isAmbiguous);
    await this.enter(cause ?? (harmless && (await this.serverHasRules()) ? 'a trigger' : undefined));
  }

  /** Switches to today's offset or, if there is a `cause`, to the project's named zone. */
  async enter(cause?: string): Promise<void> {
    const byName = cause !== undefined && this.shifts;
    if (byName && !(await this.serverHasRules())) {
      throw new FaultError(
        'Database.Failed',
        `The server does not know the time zone ${this.name} as it is today, so ${cause} could be an hour off. Load its time zone tables with mysql_tzinfo_to_sql, or set the project's "timezone" to UTC.`,
      );
    }
    const offset = byName ? undefined : this.clock.offsetAt(Date.now());
    if (offset !== this.offset || this.setByUser) await this.connection.run({ text: `SET ${this.setting(offset)}` });
    [this.offset, this.setByUser] = [offset, false];
  }

  /** Converts an instant, or a local time in the project's zone, to the session's zone. Other text is unchanged. */
  toServer(time: string): string {
    if (this.offset !== undefined) return this.clock.shifted(time, this.offset);
    if (!this.clock.needsOffset(time)) return this.clock.local(time);
    throw this.ambiguous(time, 'Compare the column with the parameter, or set it to that, and use it in no other way');
  }

  /** A TIMESTAMP that the session has given, with its offset. */
  fromServer(time: string): string {
    if (this.setByUser) return time;
    if (this.offset !== undefined) return time + offsetText(this.offset);
    if (!this.clock.isAmbiguous(time)) return time;
    throw this.ambiguous(
      time,
      'Select UNIX_TIMESTAMP() of the column, or leave the calculation with it to a later step',
    );
  }

  private ambiguous(time: string, advice: string): FaultError {
    const reason = `${time} is in the hour that occurs twice in ${this.name}, and MySQL cannot tell the two apart in SQL that calculates with a TIMESTAMP. ${advice}.`;
    return new FaultError('Database.Failed', reason);
  }

  private async serverHasRules(): Promise<boolean> {
    this.hasRules ??= await this.tablesAreCurrent();
    return this.hasRules;
  }

  private setting(offset: number | undefined): string {
    return `time_zone = '${offset === undefined ? this.name : offsetText(offset)}'`;
  }

  /** Whether the server's tables have the zone, with the rules of this year. */
  private async tablesAreCurrent(): Promise<boolean> {
    const moments = Array.from({ length: 26 }, (_, index) =>
      new Date(Date.now() + (index - 13) * 14 * DAY_MS).toISOString().slice(0, 19),
    );
    const [row = []] = await allRows(this.connection, {
      text: `SELECT ${moments.map(() => "CONVERT_TZ(CAST(? AS DATETIME), '+00:00', ?)")}`,
      values: moments.flatMap((moment) => [moment, this.name]),
    });
    return moments.every((moment, index) => row[index] === this.clock.local(`${moment}Z`));
  }
}
