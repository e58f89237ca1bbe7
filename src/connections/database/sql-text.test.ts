import { expect, test } from 'vitest';
import { DIALECTS } from './dialects/table.ts';
import { splitSql } from './sql-text.ts';

test.each([
  [
    'postgres',
    "select 'a\\', :x, E'b\\' :no', $t$ :no; $$ $t$ /* /* :no */ ; */ ; ; select \":no\", :y",
    [['x'], ['y']],
  ],
  ['postgres', 'create function f() returns int begin atomic select 1; end', [[]]],
  ['mysql', "select 'a\\' :no;', `:no`, 1--:x # :no\n; set @a := :y", [['x'], ['y']]],
  ['mysql', 'drop procedure p; create procedure p() here:begin select 1; end', [[], []]],
  ['oracle', "select q'[it's :no;]', :x from dual; begin a(:y); b; end;\n/\ncommit", [['x'], ['y'], []]],
  ['oracle', 'create trigger t before insert on a for each row begin :new.id := 1; end;', [[]]],
  ['mssql', 'declare @a int = :x; select [a]]:no], @a, :y', [['x', 'y']]],
])('%s: %s has the statements and parameters %j', (dialect, sql, expected) => {
  expect(splitSql(sql, DIALECTS[dialect]).map(({ parameters }) => parameters.map(({ name }) => name))).toEqual(
    expected,
  );
});
