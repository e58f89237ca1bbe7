import { holdsPassword, parseDatabaseUrl } from '#connections/database/url.ts';
import { type ImportContext, Skip, type Written } from '../../asset.ts';
import { isCredentialName } from '../../credentials.ts';
import { type ConnectionSettings, settingLike, valueLike } from './settings.ts';

const LOGIN = /(?<=\/\/)([^/@;?:]+):[^;]*@|(?<=thin:)([^@/]+)\/.*(?=@)/;
const OPTION = /([?&;])\s*(\w+)\s*=\s*(\{[^}]*\}|[^&;]*)/g;

/** A JDBC connection. A login in its URL is taken out of it. */
export function databaseKeys(settings: ConnectionSettings, context: ImportContext): Written {
  const given = valueLike(settings, /url$|connectionstring/);
  if (!given) throw new Skip('connection-setting', 'Its JDBC URL is blank in the export, or encrypted.');
  const [, ...inUrl] = LOGIN.exec(given) ?? [];
  const url = given
    .replace(LOGIN, '')
    .replace(OPTION, (option, mark, name, value) => {
      const isUser = /^user(name)?$/i.test(name);
      if (isUser) inUrl.push(value);
      return isUser || isCredentialName(name) ? (mark === '?' ? mark : '') : option;
    })
    .replace(/\?&/, '?')
    .replace(/\?$/, '');
  if (holdsPassword(url) || typeof parseDatabaseUrl(url) === 'string') {
    const scheme = /^(?:jdbc:)?[\w:]*?(?=:?[/@]|$)/.exec(url)?.[0];
    throw new Skip(
      'connection-type',
      `Its JDBC URL (${scheme}) is not one of PostgreSQL, MySQL, Oracle or SQL Server.`,
    );
  }
  const named = settingLike(settings, /user(name)?$/);
  const user = named?.isSecret ? undefined : named?.value || inUrl.find(Boolean);
  return {
    type: 'database',
    url,
    user: user ?? context.secret(context.name, 'user'),
    password: context.secret(context.name, 'password'),
    schema: valueLike(settings, /^schema(name)?$/),
  };
}
