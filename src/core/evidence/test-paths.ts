// Knows where projects keep their tests, and the data and helpers of those.
import { nameOf } from './changed-text.ts';

const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|cypress|testing|test[_-]?(data|suite|utils?|helpers?|support|fixtures?|cases)|(unit|integration|functional|acceptance)[_-]?tests?|fixtures?|snapshots|goldens?|__(tests?|mocks|snapshots|fixtures)__|features\/(support|step_definitions))\//i;

const TEST_NAMES = [
  // These are as in sum.test.js, sum_test.go, sum_spec.rb, tests.rs and types.test-d.ts.
  /(^|[._-])(tests?|spec|e2e|cy)(-d)?\.\w+$/,
  // These are as in test_sum.py, test-helpers.js and spec_helper.rb.
  /^(tests?|spec)[_-].+\.\w+$/,
  /^(Test[A-Z]\w*|\w+(Tests?|TestCase|IT|Spec))\.(java|kt|scala|groovy|cs|php|swift)$/,
  /^(conftest\.py|(setupTests|testUtils?|testHelpers?|testutils?|(jest|vitest|mocha)[.-]setup)\.\w+)$/,
  /\.(snap|golden|expected|approved|feature|bats)(\.\w+)?$|^expected([._-].*)?$/,
];

const PROSE = /(^|\/)(README|CHANGELOG|LICENSE)[^/]*$|^docs?\/.*\.(md|rst)$|^\.?specs?\/.*\.md$/i;

/** These folders have the settings of CI services and of agents, where a file called test.yml is no test. */
const SETTINGS_FOLDER = /^\.(github|gitlab|circleci|claude|kiro|specify|vscode)\//;

export const isTestPath = (path: string): boolean =>
  !PROSE.test(path) &&
  !SETTINGS_FOLDER.test(path) &&
  (TEST_FOLDER.test(path) || TEST_NAMES.some((name) => name.test(nameOf(path))));

const CODE = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|groovy|rb|php|cs|swift|c|cc|cpp|h|exs?|pl|lua|sh|bash|bats)$/;

export const isCode = (path: string): boolean => CODE.test(path);

const DATA = /\.(json|jsonl|ya?ml|csv|tsv|txt|xml|out)$/;
const HELPER = /helper|util|support|assert|expect|matcher|harness|common/i;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|cmd)\//;

/** Such a file belongs to the tests if only they name it, although it lies outside their folders. */
export const mayBeTestData = (path: string): boolean => DATA.test(path) && !SOURCE_FOLDER.test(path);

/** To put back a file of the product would hide what is wrong with it, so a helper must have assertions as well as its name. */
export const mayBeTestHelper = (path: string, text = ''): boolean =>
  isCode(path) && HELPER.test(path) && /\bassert|\bexpect\(|\bt\.(Fatal|Error)/.test(text);
