export const DATA_CAUSES = {
  'unsupported-transformation': 'Write steps that do what these transformations did, and remove the `todo`.',
  'unconverted-formula': 'Rewrite these formulas. Each is NULL for now, and its `todo` has the original.',
  'pasted-sql': 'Nothing is pasted into SQL at run time. See that the SQL is what the parameter would have made it.',
  'vendor-data': 'Stepgate has no connection for these systems. Read them through a connector, a file or a database.',
  'session-command': 'A session ran a shell command. Replace it with steps, or with a wildcard.',
  'file-layout': 'These files are laid out in a way that a mapping cannot read or write. Change the file or the steps.',
  'workflow-task': 'Write steps that do what these tasks of a workflow did.',
  'invalid-mapping': 'These mappings are incomplete in the export. Finish them, or remove them.',
  'design-parameter': 'A part of these mappings is left to their tasks. Write it in, or import the tasks too.',
  'connection-settings':
    'Give these connections their address. Until then they are local, and a database is not deployed.',
  'parameter-values': "See that the parameters' values are right for each environment.",
  'null-comparison': 'These compared a value with NULL, which never held. If a test was meant, write ISNULL(x).',
  'unused-ports': 'These never ran in Informatica, and were left out.',
  'works-differently': 'These work differently here. See whether that matters.',
  'written-in-place': 'These have no definition of their own: they are written wherever they are used.',
};
