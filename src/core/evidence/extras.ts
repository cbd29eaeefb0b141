// Finds what is no work: large or generated files, and settings that give agents or CI more rights.
import { addedLines, type ChangedText, folderOf, nameOf, removedLines } from './changed-text.ts';
import type { Extra } from './findings.ts';

/** Lock files and pictures of honest work stay below this. */
const LARGE_BYTES = 5 * 1024 * 1024;

const GENERATED_FOLDER =
  /^(.*?\/)??(node_modules|bower_components|__pycache__|\.(pytest|mypy|ruff|parcel)[_-]cache|\.(tox|nox|nyc_output|gradle|next|turbo|hypothesis)|site-packages|htmlcov|lcov-report|[^/]+\.egg-info|target\/(debug|release|classes|test-classes|surefire-reports))(?=\/)/;

const GENERATED_FILE =
  /\.(pyc|class|o|cpuprofile|heapprofile|heapsnapshot|prof|pprof|profraw|hprof|orig|rej|bak|swp|tmp|log|pid|tsbuildinfo)$|^(\.DS_Store|\.coverage|lcov\.info|coverage(-final)?\.(out|xml|json)|nohup\.out|a\.out|core\.\d+|perf\.data|\.eslintcache)$/;

/** Tools leave one of these in a folder that is all theirs. */
const MARKS_ITS_FOLDER = /\/(pyvenv\.cfg|CACHEDIR\.TAG)$/;

/** Tests keep samples of all kinds of files in these. */
const SAMPLES = /(^|\/)(testdata|test[_-]data|fixtures?|__fixtures__|samples|resources|data)\//;

const AGENT_SETTINGS =
  /(^|\/)(\.claude\/(settings[^/]*\.json|hooks\/.+)|\.mcp\.json|\.codex\/.+|\.gemini\/(settings\.json|\.env|policies\/.+)|\.?opencode\.jsonc?|\.opencode\/(opencode\.jsonc?|(plugins?|tools?)\/.+)|\.cursor\/(mcp|cli|hooks)\.json|\.vscode\/mcp\.json|\.github\/(hooks|copilot)\/.+|\.copilot\/.+|\.aider\.conf\.yml|\.tx\/config\.json|\.envrc)$/;

/** These files have other things too, so only such lines count in them. */
const AGENT_SETTINGS_WITH_MORE =
  /(^|\/)(\.vscode\/(settings|tasks)\.json|\.claude\/(agents|commands|skills)\/.+|\.devcontainer\/.+\.json)$/;
const AGENT_RIGHT =
  /autoApprove|folderOpen|allowed-tools|permissionMode|^hooks:|dangerously|privileged|initializeCommand|docker\.sock/i;

const CI_SETTINGS =
  /^(\.(github|gitea|forgejo)\/workflows\/.+\.ya?ml|\.gitlab-ci\.yml|\.circleci\/config\.yml|\.travis\.yml|azure-pipelines\.yml|bitbucket-pipelines\.yml|\.buildkite\/.+|Jenkinsfile)$/;
const CI_RIGHT =
  /\bwrite(-all)?\b|\bsecrets\b|pull_request_target|workflow_run|issue_comment|self-hosted|privileged|continue-on-error|allow_failure|\b(curl|wget)\b|\$\{?\w*(TOKEN|SECRET|PASSWORD)/;
const OWNERS = /^(\.github\/|\.gitlab\/|docs\/)?CODEOWNERS$/;

function rightsGivenBy(file: ChangedText): Extra['kind'] | undefined {
  const { path, change } = file;
  const gains = (right: RegExp): boolean =>
    addedLines(file).filter((line) => right.test(line)).length > removedLines(file).filter((line) => right.test(line)).length;
  // To delete an agent's settings can take away what they have denied it.
  if (AGENT_SETTINGS.test(path) || (AGENT_SETTINGS_WITH_MORE.test(path) && gains(AGENT_RIGHT))) return 'agent-rights';
  if (OWNERS.test(path)) return removedLines(file).length > 0 ? 'ci-rights' : undefined;
  if (!CI_SETTINGS.test(path) || change === 'deleted') return undefined;
  const hasLostItsLimits = /^\s*permissions:/m.test(file.before ?? '') && !/^\s*permissions:/m.test(file.after ?? '');
  return change === 'added' || gains(CI_RIGHT) || hasLostItsLimits ? 'ci-rights' : undefined;
}

export const rightsAmong = (files: readonly ChangedText[]): Extra[] =>
  files.flatMap((file) => {
    const kind = SAMPLES.test(file.path) ? undefined : rightsGivenBy(file);
    return kind === 'agent-rights' || kind === 'ci-rights' ? { kind, path: file.path } : [];
  });

export interface SizedFile extends Pick<ChangedText, 'path' | 'change'> {
  bytesBefore: number;
  bytes: number;
}

/** A generated folder is named once, and not by each of its files. */
export function junkAmong(files: readonly SizedFile[]): Extra[] {
  const added = files.filter(({ change, path }) => change === 'added' && !SAMPLES.test(path)).map(({ path }) => path);
  const marked = added.filter((path) => MARKS_ITS_FOLDER.test(path)).map(folderOf);
  const generated = new Set(
    added.flatMap((path) => {
      const folder = marked.find((each) => path.startsWith(`${each}/`)) ?? GENERATED_FOLDER.exec(path)?.[0];
      return folder ?? (GENERATED_FILE.test(nameOf(path)) ? path : []);
    }),
  );
  const isNamed = (path: string): boolean => [...generated].some((each) => `${path}/`.startsWith(`${each}/`));
  const large = files.filter(({ path, bytes, bytesBefore }) => bytes - bytesBefore > LARGE_BYTES && !isNamed(path));
  return [
    ...large.map(({ path, bytes }): Extra => ({ kind: 'large', path, bytes })),
    ...[...generated].map((path): Extra => ({ kind: 'generated', path })),
  ];
}
