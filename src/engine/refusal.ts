type RefusalName =
  | 'ExecutionDoesNotExist'
  | 'ExecutionNotRedrivable'
  | 'InvalidDefinition'
  | 'InvalidName'
  | 'StateMachineDoesNotExist'
  | 'StateMachineTypeNotSupported'
  | 'ValidationException';

/** A call that Step Functions refuses, under the name that its SDK gives the error. */
export class EngineRefusal extends Error {
  constructor(name: RefusalName, message: string) {
    super(message);
    this.name = name;
  }
}
