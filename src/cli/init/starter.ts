/** The files of a new project, by their paths. */
export function starterFiles(name: string): Record<string, string> {
  return {
    'definitions/project.yaml': `kind: project
name: ${JSON.stringify(name)}
timezone: UTC

# To deploy, name your AWS account here, and run: npx stepgate deploy
# environments:
#   prod: { account: "123456789012", region: eu-west-1 }
`,
    'definitions/hello.yaml': `kind: process
name: Hello
description: Answers a greeting to anyone who calls its URL.
access: anonymous
rateLimit: 60/minute
input:
  name: { type: text, default: world }
output:
  greeting: text
steps:
  - assign:
      output.greeting: Hello, {$input.name}!
`,
    'definitions/hello.test.yaml': `kind: test
name: greets by name
run: Hello
input: { name: Ada }
expect:
  output: { greeting: "Hello, Ada!" }
`,
    'definitions/daily-note.yaml': `kind: connection
name: Files
description: On this machine the folder .stepgate/files/Files, and on AWS a folder in the project's bucket.
type: files
---
kind: taskflow
name: DailyNote
description: Writes a file each weekday morning.
triggers:
  - schedule: 0 6 * * MON-FRI
steps:
  - name: Write the note
    call: Files.write
    with:
      path: = 'notes/' || substring(string(current-date()), 1, 10) || '.txt'
      content: Written by run {$run.id}.
      ifExists: replace
`,
    'definitions/daily-note.test.yaml': `kind: test
name: names the note after the day
run: DailyNote
now: 2027-02-01T06:00:00Z
expect:
  files:
    Files/notes/2027-02-01.txt: { $contains: Written by run }
`,
  };
}

/** For those who use the CDK's own commands. Node finds the package from any folder of the project. */
export const CDK_JSON = {
  app: `node -e "import('stepgate/app')"`,
  versionReporting: false,
  pathMetadata: false,
  assetMetadata: false,
};

export const IGNORED = ['node_modules/', '.stepgate/', 'cdk.out/', '.env'];
