import { machinesContract } from '#platform/machines.contract.ts';
import { localMachines } from './machines.ts';

machinesContract(localMachines);
