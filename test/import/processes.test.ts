import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { compile } from '#compiler/compile.ts';
import { importFrom } from '#import/import.ts';
import { cliProject, writeFiles } from '../support/cli.ts';
import { buildText } from '../support/compile.ts';
import { connectionWith, expectToPass, importBeside, processXml, service, taskWith } from '../support/informatica.ts';

test('the command writes a project that builds, and overwrites nothing unasked', async () => {
  const { root, cli, json } = cliProject({});
  writeFiles(root, {
    'export/A.PROCESS.xml': processXml({ name: 'A', steps: [service('Gone')] }),
    'export/notes.txt': 'x',
  });
  expect((await json('import', 'export', '--out', 'definitions')).assets).toMatchObject([
    {
      source: 'A.PROCESS.xml',
      kind: 'process',
      name: 'A',
      status: 'partial',
      notes: ['The process "Gone" is not in the export.'],
    },
    { source: 'notes.txt', status: 'skipped' },
  ]);
  expect((await json('check')).problems).toMatchObject([{ severity: 'warning', code: 'todo-step' }]);
  const codes = [];
  for (const call of [
    'build --out built',
    'import export --out definitions',
    'import export --out definitions --force',
    'import export/notes.txt --out none',
    'import absent --out none',
  ]) {
    codes.push((await cli(...call.split(' '))).code);
  }
  expect(codes).toEqual([0, 1, 0, 1, 2]);
  expect(fs.existsSync(path.join(root, 'none'))).toBe(false);
}, 60_000);

test('an import into a project leaves its settings alone, and names the users that they lack', async () => {
  const { root, dir, cli } = cliProject('kind: project\nname: mine');
  const more = '<deployment><rest><allowedUsers><user>raj</user></allowedUsers></rest></deployment>';
  writeFiles(root, { 'a.xml': processXml({ name: 'A', more }) });
  expect((await cli('import', 'a.xml', '--out', 'definitions')).stdout).toContain('Add these users to them: raj.');
  expect(fs.readdirSync(dir).sort()).toEqual(['A.process.yaml', 'IMPORT-a.md', 'main.yaml']);
});

const data = process.env.STEPGATE_TEST_DATA;

describe.skipIf(!data)('real exports (skipped without STEPGATE_TEST_DATA)', { timeout: 180_000 }, () => {
  const sources = data ? fs.readdirSync(path.join(data, 'informatica')).filter((name) => name.includes('+')) : [];
  const imports = new Map();
  const imported = (folder) =>
    imports.get(folder) ?? imports.set(folder, importFrom(path.join(data, folder), { compile })).get(folder);
  const passes = (source, ...tests) =>
    expectToPass(imported(`informatica/${sources.find((name) => name.endsWith(source))}`).files, tests);

  test.each([...sources.map((name) => `informatica/${name}`), 'openapi', 'wsdl'])(
    '%s gives a project that builds',
    (folder) => {
      const { assets, files } = imported(folder);
      expect(assets.filter(({ notes }) => notes.some(({ cause }) => cause === 'importer-failed'))).toEqual([]);
      const written = assets.filter(({ kind, file }) => file && /process|taskflow/.test(kind)).map(({ name }) => name);
      expect(Object.keys(buildText(files).manifest.processes)).toEqual(expect.arrayContaining(written));
    },
  );

  // What follows is expected from reading the original XML, and not the YAML.
  const context = { parentProcessId: 1, mainProcessId: 2, jobId: 'job-7' };

  test('the import of a configuration updates the keys that are there, and inserts the others', () =>
    passes('quickstart-bundle', {
      run: 'SP-Import-Configuration',
      input: { in_configuration_properties: ['a', 'b', 'c'].map((PKEY) => ({ PKEY, PVALUE: "it's" })) },
      sql: {
        ic_configuration_dataSource:
          "create table ic_configuration (pkey text primary key, pvalue text); insert into ic_configuration values ('b', '')",
      },
      expect: { output: { out_count_updated: 1, out_count_created: 2 } },
    }));

  test('an attachment becomes text', () =>
    passes('fault-alert-service', {
      run: 'SP-ConvertAttachmentToText',
      input: { in_attachment: { name: 'a.txt', contentType: 'text/plain', base64: 'QWRh' } },
      expect: {
        output: {
          out_attachment_content: 'Ada',
          out_attachment_info: { FileName: 'a.txt', ContentType: 'text/plain' },
        },
      },
    }));

  test.each(['SP-Test-Throw-Fault-Generic', 'SP-Test-Throw-Fault-Generic-Cloud'])('%s throws what it is given', (run) =>
    passes('quickstart-bundle', {
      run,
      input: { in_faultCode: 'E1', inf_faultReason: 'Why', in_faultDetail: 'More' },
      expect: { fault: { code: 'E1', reason: 'Why', detail: 'More' } },
    }),
  );

  test("a job's step logs its start and its subprocess's fault, and throws that again", () =>
    passes('quickstart-bundle', {
      run: 'TEMPLATE-SP-ETL-DB',
      input: { in_context: context },
      mocks: { 'SP-IPaaS-Create-Job-Event-Entry-DB-NA': {} },
      expect: {
        fault: { code: '500', reason: 'Test', detail: 'Test Fault Detail' },
        calls: {
          'SP-IPaaS-Create-Job-Event-Entry-DB-NA': [
            {
              in_CreateJobLogEventRequest: {
                event_detail: { $matches: 'Code: 500\\s+Reason:Test' },
                ProcessExecutionContext: { jobId: 'job-7' },
              },
            },
            { in_CreateJobLogEventRequest: { process_name: 'TEMPLATE-SP-ETL-DB' } },
          ],
        },
      },
    }));

  test.each([
    ['DB', 'DB-NA'],
    ['DAS', 'DB-DAS'],
  ])('the %s job ends its log entry with 3, or after a fault with 2', (kind, logger) => {
    const [create, event, update] = ['Create-Job-Entry', 'Create-Job-Event-Entry', 'Update-Job-Entry'].map(
      (each) => `SP-IPaaS-${each}-${logger}`,
    );
    const job = (outcome, Status, events) => ({
      run: `TEMPLATE-MP-Job-${kind}`,
      input: { in_context: context, in_wait_to_complete: true },
      mocks: { [create]: {}, [event]: {}, [update]: {}, [`TEMPLATE-SP-ETL-${kind}`]: outcome },
      expect: {
        output: { out_context: { jobId: 'job-7' } },
        calls: {
          [event]: events,
          [update]: [{ in_UpdateJobLogEntryRequest: { Status, ProcessExecutionContext: { jobId: 'job-7' } } }],
        },
      },
    });
    const logged = [
      { in_CreateJobLogEventRequest: { event_message: 'Job Fault', ProcessExecutionContext: { jobId: 'job-7' } } },
    ];
    return passes('quickstart-bundle', job({}, '3', 0), job({ fault: 'Timeout' }, '2', logged));
  });

  test('a taskflow hands its job to two subtaskflows, and stops if the first fails', () => {
    const [first, second] = [1, 2].map((n) => `EXAMPLE2-ST_Multi_Mapping_Template_ETL-${n}`);
    const call = { run: 'EXAMPLE2-ST_Multi_Mapping_Template_Handler', input: { in_job_id: 'j' } };
    return passes(
      'quickstart-bundle',
      {
        ...call,
        mocks: { [first]: {}, [second]: {} },
        expect: { calls: { [first]: [call.input], [second]: [call.input] } },
      },
      {
        ...call,
        mocks: { [first]: { fault: 'Task.Failed' }, [second]: {} },
        expect: { fault: 'Task.Failed', calls: { [second]: 0 } },
      },
    );
  });

  /** Real processes, by their files' names, beside stand-ins for what their exports lack. */
  function beside(neighbours, ...names) {
    const all = fs.readdirSync(path.join(data, 'informatica'), { recursive: true }).sort();
    const read = (name) =>
      fs.readFileSync(
        path.join(
          data,
          'informatica',
          all.find((file) => path.basename(file).startsWith(`${name}.`) && file.endsWith('.xml')),
        ),
      );
    const { files } = importBeside(neighbours, Object.fromEntries(names.map((name) => [`${name}.xml`, read(name)])));
    return (...tests) => expectToPass(files, tests);
  }

  test("a worker's details are copied to the output", () => {
    const outputs = ['First_Name', 'Last_Name', 'Email_Address', 'Municipality', 'State', 'Country', 'Postal_Code'];
    return beside(
      [connectionWith('Workday-API-actions', { GetWorkerDetails: [['type', 'id'], outputs] })],
      'Get Worker Details',
    )({
      run: 'Get_Worker_Details',
      input: { input_type: 'WID', input_id: '0042' },
      mocks: { 'Workday-API-actions.GetWorkerDetails': { First_Name: 'Ada', Postal_Code: '01234' } },
      expect: {
        output: { o_FirstName: 'Ada', o_PostalCode: '01234', o_LastName: null },
        calls: { 'Workday-API-actions.GetWorkerDetails': [{ type: 'WID', id: '0042' }] },
      },
    });
  });

  test('a search sends its criteria as XML with the decoded token, and counts the patients', () => {
    const api = 'AllScripts-PracticeManagement-1402-actions';
    const actions = {
      GetToken: [[], ['TokenAttachment']],
      SearchPatients: [['Token', 'Parameter1'], ['List of Patients']],
    };
    return beside(
      [connectionWith(api, actions)],
      'Search Patients',
    )({
      run: 'Search_Patients',
      input: { First_Name: 'Ada', Last_Name: 'B & C' },
      mocks: {
        [`${api}.GetToken`]: { TokenAttachment: { base64: 'dDE=' } },
        [`${api}.SearchPatients`]: { List_of_Patients: [{ id: 1 }, { id: 2 }] },
      },
      expect: {
        output: { Count: 2, List_of_Patients: [{ id: 1 }, { id: 2 }] },
        calls: {
          [`${api}.SearchPatients`]: [
            {
              Token: 't1',
              Parameter1: '<search volume="200"><lastname>B &amp; C</lastname><firstname>Ada</firstname></search>',
            },
          ],
        },
      },
    });
  });

  test('an import from git asks for its status until that is SUCCESSFUL, and logs out', () => {
    const [api, git, session] = [
      'IICS-REST-API-actions',
      'Git-Contents-API-actions',
      ['hostName', 'INFA_SESSION_ID', 'id'],
    ];
    const neighbours = [
      connectionWith(git, { 'Get contents': [['path'], ['content', 'path']] }),
      connectionWith(api, {
        SaasPublicCoreV3LoginPost: [['body', 'hostName'], ['LoginResponse']],
        PublicCoreV3ImportPackagePost: [[...session, 'package'], ['UploadImportPackageResponse']],
        PublicCoreV3ImportIdGet: [session, ['ignored']],
        PublicCoreV3ImportIdExpandObjectsGet: [session, ['GetImportJobStatusResponse']],
        PublicCoreV3LogoutPost: [['hostName', 'IDS_SESSION_ID'], ['ignored']],
      }),
    ];
    const LoginResponse = {
      userInfo: { sessionId: 's1', status: 'Active' },
      products: [{ baseApiUrl: 'first' }, { baseApiUrl: 'second' }],
    };
    return beside(
      neighbours,
      'SCM Import from Git',
    )({
      run: 'SCM_Import_from_Git',
      input: { IICS_Username: 'u', IICS_Password: 'p', IICS_Hostname: 'h', SCM_File_Path: 'a.zip' },
      mocks: {
        [`${api}.SaasPublicCoreV3LoginPost`]: { LoginResponse },
        [`${git}.Get_contents`]: { content: 'UEs=', path: 'a.zip' },
        [`${api}.PublicCoreV3ImportPackagePost`]: { UploadImportPackageResponse: { jobId: 'j1' } },
        [`${api}.PublicCoreV3ImportIdGet`]: {},
        [`${api}.PublicCoreV3ImportIdExpandObjectsGet`]: ['IN_PROGRESS', 'IN_PROGRESS', 'SUCCESSFUL'].map((state) => ({
          GetImportJobStatusResponse: { status: { state } },
        })),
        [`${api}.PublicCoreV3LogoutPost`]: {},
      },
      expect: {
        output: { Login_Status: 'Active', SCM_Checkout_Status: 'a.zip', Import_Status: 'SUCCESSFUL' },
        calls: {
          [`${api}.SaasPublicCoreV3LoginPost`]: [{ body: { username: 'u', password: 'p' } }],
          [`${api}.PublicCoreV3ImportIdGet`]: [{ id: 'j1', hostName: 'first' }],
          [`${api}.PublicCoreV3ImportIdExpandObjectsGet`]: 3,
          [`${api}.PublicCoreV3LogoutPost`]: [{ IDS_SESSION_ID: 's1' }],
        },
      },
    });
  });

  test('a task is found by its name, or else is a fault', () => {
    const api = connectionWith('ICS-API', {
      Login: [[], ['ICS Server URL', 'ICS Session ID']],
      'List Tasks': [['icsSessionUrl', 'icSessionId', 'taskType'], ['Tasks']],
    });
    const mocks = {
      'ICS-API.Login': { ICS_Session_ID: 's' },
      'ICS-API.List_Tasks': {
        Tasks: [
          { Name: 'a', Id: 1 },
          { Name: 'b', Id: 2 },
        ],
      },
    };
    const find = (in_task_name, expected) => ({
      run: 'SP-ICS-GetTaskID-G01',
      input: { in_task_name, in_task_type: 'MTT', in_run_id: '1' },
      mocks,
      expect: expected,
    });
    return beside([api], 'SP-ICS-GetTaskID-G01')(
      find('b', {
        output: { out_task_info: { Id: 2 } },
        calls: { 'ICS-API.List_Tasks': [{ icSessionId: 's', taskType: 'MTT' }] },
      }),
      find('c', { fault: { code: 'ERROR', detail: 'Could not find task with name c ' } }),
    );
  });

  test('a monitor sends its HTML report only if an agent lacks a running service', () => {
    const neighbours = [
      connectionWith('ICS-API', { Login: [[], ['ICS Server URL', 'ICS Session ID']] }),
      connectionWith('IICS-REST-API-V2', { getAgentDetail: [['base_url', 'session_id'], ['agentDetails']] }),
    ];
    const watch = (status, emails) => ({
      run: 'SecureAgentMonitor',
      input: {
        in_configuration: {
          agentServices: 'DIS',
          actions: { email: { to: 'a@example.com,b@example.com', subject: 'Agents' } },
        },
      },
      mocks: {
        'ICS-API.Login': {},
        'IICS-REST-API-V2.getAgentDetail': {
          agentDetails: [
            { name: 'north', active: true, agentEngines: [{ agentEngineStatus: { appDisplayName: 'DIS', status } }] },
          ],
        },
      },
      expect: { emails },
    });
    const mail = {
      to: { $matches: '^a@example.com, ?b@example.com$' },
      subject: 'Agents',
      html: { $contains: '<td>Running 0 out of 1 expected services</td>' },
    };
    return beside(neighbours, 'SecureAgentMonitor')(watch('RUNNING', 0), watch('ERROR', [mail]));
  });

  test("a taskflow logs its mapping's status and rows, or logs its fault and throws it", () => {
    const parameters = [
      'job_ID',
      'event_ID',
      'event_message',
      'event_detail',
      'Initiator',
      'logging_level',
      'orgID',
      'environment',
      'process_ID',
      'process_name',
      'process_title',
    ];
    const log = 'mt_Logging_CreateEventEntry';
    const run = 'EXAMPLE2-ST_Multi_Mapping_Template_ETL-1';
    const after = (outcome, logged, more) => ({
      run,
      input: { in_job_id: 'j' },
      mocks: { mt_Sample_Mapping: outcome, [log]: {} },
      expect: { calls: { [log]: [logged] }, ...more },
    });
    return beside(
      [
        taskWith('mt_Sample_Mapping'),
        taskWith(
          log,
          parameters.map((name) => `prm_${name}`),
        ),
      ],
      run,
    )(
      after(
        { TaskStatus: 'Warning', SourceRows: 5, TargetRows: 4, ErrorRows: 1 },
        {
          prm_event_message: 'Integration Step Completed with Warning',
          prm_logging_level: '2',
          prm_event_detail: {
            $contains: 'Success Source Rows: 5 Failed Source Rows: 0 Success Target Rows: 4 Failed Target Rows: 1',
          },
        },
      ),
      after(
        { fault: { code: 'Task.Failed', reason: 'No table' } },
        { prm_event_detail: 'Error Message: No table', prm_process_name: 'mt_Sample_Mapping' },
        { fault: 'Task.Failed' },
      ),
    );
  });

  test('a taskflow runs two tasks, mails, and runs a subtaskflow of two more; a failed task stops it', () => {
    const tasks = ['mct_Parameter', 'mct_sequence_generator', 'mct_lookup_1', 'mct_lookup_2'];
    const each = (value) => Object.fromEntries(tasks.map((name) => [name, value]));
    const call = { run: 'tf_Parameter_Driven_Orchestration', input: { email: 'a@example.com', emailbody: 'Done' } };
    return beside(
      tasks.map((name) => taskWith(name)),
      call.run,
      'tf_persistent_cache',
    )(
      {
        ...call,
        mocks: each({ TaskStatus: 'Warning' }),
        expect: { calls: each(1), emails: [{ to: 'a@example.com', html: { $contains: '<p>Done</p>' } }] },
      },
      {
        ...call,
        mocks: each({ fault: 'Task.Failed' }),
        expect: { fault: 'Task.Failed', calls: { ...each(0), mct_Parameter: 1 }, emails: 0 },
      },
    );
  });
});
