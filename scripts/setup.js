// Brings a bare clone to where the tests and the demo can run. Uses only Node.js itself, since it runs before npm ci.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const PROGRAMS = ['temporalio-cli=1.7', 'moto=5.1', 'flask', 'flask-cors', 'kubernetes-server=1.34', 'etcd', 'openssl'];

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(command, ...args) {
  const { status } = spawnSync(command, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) {
    console.error(`Set-up failed at: ${command} ${args.join(' ')}`);
    process.exit(1);
  }
}

function whenChanged(stampFile, wanted, install) {
  const stamp = createHash('sha256').update(wanted).digest('hex');
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;
  install();
  writeFileSync(stampFile, stamp);
}

whenChanged('.tools/.installed', PROGRAMS.join(), () => {
  if (spawnSync('micromamba', ['--version']).error) {
    console.error('micromamba is missing. Install it with: "$SHELL" <(curl -L micro.mamba.pm/install.sh)');
    process.exit(1);
  }
  console.error(`Installing ${PROGRAMS.join(', ')} into .tools`);
  const verb = existsSync('.tools/conda-meta') ? 'install' : 'create';
  run(
    'micromamba',
    verb,
    '-qy',
    '-p',
    `${process.cwd()}/.tools`,
    '--override-channels',
    '-c',
    'conda-forge',
    ...PROGRAMS,
  );
});

whenChanged('node_modules/.installed', readFileSync('package-lock.json'), () => {
  console.error('Installing npm packages');
  run('npm', 'ci', '--include=dev', '--ignore-scripts');
});

run(process.execPath, 'scripts/build.js');
