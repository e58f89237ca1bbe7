/** By IAM's wildcards, `*` and `?`. */
export function isLike(pattern, text) {
  const source = pattern.replace(/[.*?+^$|\\(){}[\]]/g, (sign) => ({ '*': '.*', '?': '.' })[sign] ?? `\\${sign}`);
  return new RegExp(`^${source}$`, 's').test(text);
}

const OPERATORS = {
  StringLike: isLike,
  'ForAllValues:StringLike': isLike,
  ArnLike: isLike,
  StringEquals: (wanted, given) => wanted === given,
};

const any = (patterns, text) => [patterns].flat().some((pattern) => isLike(pattern, text));

function holds({ Condition = {} }, context) {
  return Object.entries(Condition).every(([operator, tests]) =>
    Object.entries(tests).every(([key, wanted]) =>
      key in context
        ? [wanted].flat().some((each) => OPERATORS[operator.replace(/IfExists$/, '')](each, context[key]))
        : operator.endsWith('IfExists'),
    ),
  );
}

/** What IAM knows of a machine's tags. Its executions have them too, but not the rounds of its loops. */
export function tagsOf(assembly, resource) {
  const [, name] = /^arn:aws:states:.*?:(?:stateMachine|execution):([^:]+)/.exec(resource) ?? [];
  const machine = name && assembly.all('StepFunctions::StateMachine').find((each) => each.StateMachineName === name);
  return Object.fromEntries((machine?.Tags ?? []).map(({ Key, Value }) => [`aws:ResourceTag/${Key}`, Value]));
}

/** Every statement that the templates give a role. */
function statementsOf(assembly, role) {
  return [...assembly.all('IAM::Policy'), ...assembly.all('IAM::ManagedPolicy')]
    .filter(({ Roles }) => Roles.includes(role))
    .flatMap(({ PolicyDocument }) => PolicyDocument.Statement);
}

/** `need` is `{ action, resource, context? }`. An action for which IAM has no resource has the resource `*`. */
export function allows(assembly, role, { action, resource, context = tagsOf(assembly, resource) }) {
  const effects = statementsOf(assembly, role)
    .filter((each) => any(each.Action, action) && any(each.Resource, resource) && holds(each, context))
    .map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

export function trusts(assembly, role, service) {
  const { AssumeRolePolicyDocument } = assembly.all('IAM::Role').find(({ $ }) => $.id === role);
  return AssumeRolePolicyDocument.Statement.some(
    (each) => each.Principal.Service === service && holds(each, { 'aws:SourceAccount': assembly.account }),
  );
}

/** Whether a function's own policy lets a service call it on behalf of `source`. Neither a rule nor an API names its account. */
export function mayInvoke(assembly, functionArn, service, source) {
  return assembly
    .all('Lambda::Permission')
    .some(
      ({ FunctionName, Principal, SourceArn, SourceAccount }) =>
        FunctionName === functionArn && Principal === service && isLike(SourceArn, source) && !SourceAccount,
    );
}
