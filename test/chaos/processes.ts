import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface Process {
  pid: number;
  command: string;
}

/** The processes whose arguments name this run's own temporary folder: its keeper and its Temporal server. */
export async function processesIn(folder: string): Promise<Process[]> {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,args='], { maxBuffer: 2 ** 26 });
  return stdout
    .split('\n')
    .filter((line) => line.includes(`${folder}/`))
    .map((line) => ({ pid: Number.parseInt(line, 10), command: line.replace(/^\s*\d+\s+/, '') }));
}

/** Says whether any was still there. */
export function killAll(pids: (number | undefined)[]): boolean {
  const killed = pids.filter((pid) => {
    try {
      return pid && process.kill(pid, 'SIGKILL');
    } catch {
      return false;
    }
  });
  return killed.length > 0;
}
