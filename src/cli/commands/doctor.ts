import { checkSetup, checksText } from '../../host/doctor.ts';
import { printJson, workspaceHere } from '../session.ts';

export async function run({ json }: { json?: boolean }): Promise<void> {
  const checks = await checkSetup(workspaceHere());
  if (json) printJson(checks);
  else console.log(checksText(checks));
  if (checks.some(({ result }) => result === 'fail')) process.exitCode = 1;
}
