import { expect, test } from 'vitest';
import { engineFile } from '#test/support/engine.ts';
import { openSqlite, transaction } from './sqlite.ts';

const FORMATS = ['CREATE TABLE t (a); INSERT INTO t VALUES (1)', 'ALTER TABLE t ADD b DEFAULT 2'];
const rows = (db) => db.prepare('SELECT * FROM t').all();

test('an older file is brought up to date, and a newer one is refused by name', () => {
  const file = engineFile();
  openSqlite(file, FORMATS.slice(0, 1)).close();
  expect(rows(openSqlite(file, FORMATS))).toEqual([{ a: 1, b: 2 }]);
  expect(() => openSqlite(file, FORMATS.slice(0, 1))).toThrow(`${file} cannot be opened: a later release`);
});

test('a transaction that throws changes nothing', () => {
  const db = openSqlite(':memory:', FORMATS);
  expect(() => transaction(db, () => db.exec('DELETE FROM t; SELECT nothing'))).toThrow();
  expect(rows(db)).toHaveLength(1);
});
