export const API_CAUSES = {
  'service-secret': 'Give these secrets their values: `stepgate secrets` lists them. No credential was copied.',
  'service-address': 'Write the `baseUrl` or `origins` of these connections: the export does not say where they lead.',
  'service-login': 'Set up the login of these connections by hand.',
  'service-action': 'Finish the actions that have a `todo`. Until then, a call of one fails.',
  'service-request': 'Compare these requests with what the service expects.',
  'test-values':
    '`stepgate test-connection` calls each action that does not write, with its `testWith` values. Add those that it needs.',
  'service-type': 'These types are open in part: the data passes as it is, and `check` does not know its names.',
  'connection-type':
    'Stepgate has no connection of these types. Reach the system through its API, a database or files.',
  'connection-setting': 'Look at these settings, which do not carry over as they are.',
};
