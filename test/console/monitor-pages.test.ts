import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { browserMissing, launchBrowser, openPage } from '../support/browser.ts';
import { eventually, writeFiles } from '../support/cli.ts';
import { upstream } from '../support/service.ts';
import { FILES, servedConsole } from './served.ts';

const PAYROLL = `kind: taskflow
name: Payroll
input: { month: { type: text, required: true } }
output: { total: text }
steps:
  - name: Note the start
    call: Files.write
    with: { path: started.txt, content: x, ifExists: append }
  - name: Fetch
    call: Files.read
    with: { path: "{$input.month}.txt" }
    into: temp.file
  - assign: { output.total: = $temp.file.content }`;

const APPROVAL = `kind: taskflow
name: Order
access: anonymous
input: { item: { type: text, required: true, description: What is ordered. } }
output: { approved: boolean }
steps:
  - { receive: Approval, access: anonymous, input: { ok: { type: boolean, required: true } }, into: temp.answer }
  - assign: { output.approved: = $temp.answer.ok }`;

const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
const shows = (locator, text) => eventually(async () => expect(await locator.innerText()).toContain(text));

describe.skipIf(browserMissing)('the monitor', () => {
  test('follows a failed run to its line and resumes it', async () => {
    const { url, cli, data } = await servedConsole([PAYROLL, FILES]);
    const page = await openPage(`${url}/console/runs`);
    await page.getByText('No runs yet').waitFor();
    // Another process starts it, and the open page hears of that.
    expect((await cli('run', 'Payroll', 'month=<b>may')).code).toBe(1);
    await page.getByRole('row', { name: /Failed Payroll.*<b>may\.txt/ }).click();

    const tone = (step) =>
      page.locator('.node', { has: page.locator(`[data-step="${step}"]`) }).getAttribute('data-tone');
    expect([await tone('steps.0'), await tone('steps.1'), await tone('steps.2')]).toEqual(['success', 'error', null]);
    expect(await page.locator('[data-line="9"]').textContent()).toBe('- name: Fetch');
    await page.getByRole('region', { name: 'Fault' }).getByRole('link', { name: 'main.yaml:9' }).click();
    await shows(page.locator('.cm-marked').first(), '- name: Fetch');
    await page.goBack();

    writeFiles(data, { 'files/Files/<b>may.txt': '1200' });
    await press(page, 'Resume');
    await page.keyboard.press('Enter');
    await page.getByRole('heading', { name: 'Payroll Succeeded' }).waitFor();
    await shows(page.getByRole('figure', { name: 'Output' }), '"total": "1200"');
    expect(fs.readFileSync(path.join(data, 'files/Files/started.txt'), 'utf8')).toBe('x');

    await page.locator('[data-step="steps.1"]').click();
    await shows(page.getByRole('figure', { name: 'Input' }), '"path": "<b>may.txt"');
  });

  test('shows a run as queued until the run before it has ended', async () => {
    const { url, begin, call } = await servedConsole([
      '{ kind: taskflow, name: Close, concurrency: 1, steps: [{ wait: 1h }] }',
    ]);
    const [first, second] = [await begin('Close'), await begin('Close')];
    const page = await openPage(`${url}/console/runs`);
    await page.getByRole('row', { name: /Queued Close/ }).click();
    await page.getByRole('heading', { name: 'Close Queued' }).waitFor();
    expect(page.url()).toContain(second);
    await call('stop', { runId: first });
    await page.getByRole('heading', { name: 'Close Running' }).waitFor();
  });

  test('resumes a step whose outcome is unknown only with a choice', async () => {
    const bank = await upstream(({ socket }) => socket.destroy() && {});
    const { url, begin, reaches } = await servedConsole([
      '{ kind: connector, name: Bank, actions: { Pay: { request: { method: POST, path: / } } } }',
      `{ kind: connection, name: Bank, type: service, connector: Bank, baseUrl: "${bank.url}" }`,
      '{ kind: taskflow, name: Wages, steps: [{ name: Pay, call: Bank.Pay }] }',
    ]);
    await reaches(await begin('Wages'), 'FAILED');
    const page = await openPage(`${url}/console/runs`);
    await page.getByRole('row', { name: /Failed Wages/ }).click();
    await press(page, 'Resume');
    await page.keyboard.press('Enter');
    await page.getByRole('group', { name: 'The outcome of Pay is unknown' }).getByLabel('It was done').check();
    await press(page.getByRole('dialog'), 'Resume');
    await page.getByRole('heading', { name: 'Wages Succeeded' }).waitFor();
    expect(bank.requests).toHaveLength(1);
  });

  test('starts a run from the portal, answers its receive, and saves it as a test that passes', async () => {
    const { url, cli } = await servedConsole([APPROVAL]);
    const page = await openPage(`${url}/console/portal`);
    await shows(page.getByRole('table', { name: 'Body', exact: true }), 'What is ordered.');
    await press(page, 'Run');
    await page.getByText('item is required.').waitFor();
    await page.getByLabel('item').fill('Tea');
    await shows(page.getByRole('figure', { name: 'curl' }), '{"item":"Tea"}');
    await page.keyboard.press('Enter');
    await page.getByRole('link', { name: 'Open the run' }).click();

    await press(page, 'Answer');
    await page.getByRole('dialog').getByLabel('ok').selectOption('true');
    await press(page, 'Send');
    await shows(page.getByRole('figure', { name: 'Output' }), '"approved": true');

    await press(page, 'Save as a test');
    await press(page, 'Save in the project');
    await page.getByText('Saved as').waitFor();
    expect(await cli('test')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 passed') });
  });

  test("draws a mail's HTML, and lets it run nothing and reach nobody", async () => {
    let connections = 0;
    const sender = createServer((_, response) => response.end()).on('connection', () => connections++);
    await once(sender.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => sender.close().closeAllConnections());
    const site = `http://127.0.0.1:${sender.address().port}`;
    const html = `<link rel=preconnect href=${site}><h1 style='color:teal'>Hello</h1><img src=${site}/logo.png><script>document.body.append('ran')</script><a href=${site}>Shop</a>`;
    const { url, begin } = await servedConsole([
      'kind: project\nname: demo\nmail: { from: a@example.com }',
      `kind: process\nname: Mail\nsteps: [{ email: { to: b@example.com, bcc: c@example.com, subject: <i>News, html: "${html}" } }]`,
    ]);
    await begin('Mail');
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`${url}/console/outbox`);

    await shows(page.getByRole('article'), '<i>News');
    await shows(page.getByRole('article'), 'c@example.com');
    const mail = page.frameLocator('iframe');
    await mail.getByText('Shop').click();
    expect(await mail.getByRole('heading').evaluate((heading) => getComputedStyle(heading).color)).toBe(
      'rgb(0, 128, 128)',
    );
    expect([await mail.locator('body').innerText(), connections]).toEqual([expect.not.stringContaining('ran'), 0]);
  });
});
