import { describe, expect, test } from 'vitest';
import { assign, called, decision, importMain, jump, service, withId } from '#test/support/informatica.ts';

const value = (data, type = 'string') => `<parameter><sqlType>${type}</sqlType><data>${data}</data></parameter>`;
const request = (sql, rest = '', source = 'Pets') =>
  `<tDataAccessRequest><sqlStatement><statement>${sql}</statement>${rest}</sqlStatement><dataSource>${source}</dataSource></tDataAccessRequest>`;
const build = (formula) => assign({ 'temp.request': `=${formula}` });
const send = service('execSQL', { dataAccessRequest: '@temp.request' });
const answer = (formula) => assign({ 'output.got': `=${formula.replace('ROW', '$output.dataAccessResponse[1]/row')}` });
const imported = (...steps) =>
  importMain({
    input: { name: 'string' },
    output: { got: 'string' },
    temp: { request: 'xml', source: 'string' },
    steps,
  });
const sql = { Pets: "create table pets (name text, age int); insert into pets values ('Rex', 3), ('Tom', 5)" };

describe('the Data Access Service', { timeout: 120_000 }, () => {
  test('each step sends the statement that was built last, with its values bound', async () => {
    const values = value('{$name}') + value('9', 'int');
    const main = imported(
      build(`let $name := $input.name return ${request('insert into pets (name, age) values (?, ?)', values)}`),
      send,
      answer('ROW/updatedRows'),
      build(
        request(
          "select name from pets where name != '?' and 4 &lt; ? + age order by age desc",
          `<maxRows>2</maxRows>${value('2', 'int')}`,
        ),
      ),
      send,
      answer("$output.got || string-join(ROW/name, '+')"),
    );
    expect(main.gaps).toEqual([]);
    expect(main.text).toContain('values (:name, :age)');
    await main.passes({ input: { name: "O'); --" }, sql, expect: { output: { got: "1O'); --+Tom" } } });
  });

  test('a batch counts the rows that each of its items changes', async () => {
    const batch = `{ for $name in tokenize($input.name, ',') return <parameterBatch>${value('{$name}')}</parameterBatch> }`;
    const main = imported(
      build(request('update pets set age = 1 where name = ?', batch)),
      send,
      answer("string-join(ROW/updatedRows, '+')"),
    );
    const got = (name, counts) => ({ input: { name }, sql, expect: { output: { got: counts } } });
    await main.passes(got('Rex,Nobody,Tom', '1+0+1'), got('Rex', '1'));
  });

  test('a data source that a URN mapping sets is a connection to fill in', () => {
    const source = assign({ 'temp.source': "=util:resolveURN('urn:pets:db')" });
    const main = imported(source, build(request('delete from pets', '', '{$temp.source}')), send);
    expect([main.status, main.definition.steps.at(-1).call]).toEqual(['converted', 'pets_db.execute']);
  });

  const [one, other] = [build(request('delete from pets')), build(request('delete from toys'))];
  const isSet = called('set', { field: '{$input.name}' });

  test.each([
    ['the SQL is computed', [build(request('delete from {$input.name}')), send]],
    ['the caller chooses the database', [build(request('delete from pets', '', '{$input.name}')), send]],
    ['a value is missing', [build(request('delete from pets where name = ?')), send]],
    ['a value is binary', [build(request('delete from pets where name = ?', value('AA==', 'binary'))), send]],
    ['a branch chooses the statement', [one, decision([isSet, [other]]), send]],
    ['a loop changes the statement', [one, withId('again', send), other, decision([isSet, [jump('again')]])]],
    ['the request is changed in part', [one, assign({ 'temp.request[1]/dataSource': 'Toys' }), send]],
    ['the request is also read', [one, send, answer('util:toXML($temp.request)')]],
  ])('it is a gap if %s', (_, steps) => {
    expect(imported(...steps).gaps).toEqual(['data-access-service']);
  });
});
