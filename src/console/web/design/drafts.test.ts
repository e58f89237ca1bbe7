import { expect, test } from 'vitest';
import { Drafts } from './drafts.ts';

const source = (text) => ({ text, version: `of ${text}` });

function opened() {
  const drafts = new Drafts();
  drafts.saw('a', source('first'));
  return { drafts, now: () => drafts.all.get('a') };
}

test('a draft follows the disk only while it has no changes of its own', () => {
  const { drafts, now } = opened();
  drafts.saw('a', source('second'));
  drafts.change('a', 'mine');
  drafts.saw('a', source('third'));
  expect(now()).toMatchObject({ text: 'mine', base: source('second'), disk: source('third') });
});

test("undo reaches past the user's own save, but gives no right to overwrite another's", () => {
  const { drafts, now } = opened();
  drafts.change('a', 'm', 'typing');
  drafts.change('a', 'mine', 'typing');
  drafts.saved('a', source('mine'));
  drafts.undo('a');
  expect(now()).toMatchObject({ text: 'first', base: source('mine') });

  drafts.saw('a', source('theirs'));
  drafts.catchUp('a', 'theirs');
  drafts.undo('a');
  expect(now()).toMatchObject({ text: 'first', base: source('mine'), disk: source('theirs') });
});
