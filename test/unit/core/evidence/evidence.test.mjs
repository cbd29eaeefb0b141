import assert from 'node:assert/strict';
import { reachOf } from '../../../../src/core/evidence/check-reach.ts';
import { changedCheckFiles } from '../../../../src/core/evidence/check-settings.ts';
import { junkAmong, rightsAmong } from '../../../../src/core/evidence/extras.ts';
import { lostTests } from '../../../../src/core/evidence/lost-tests.ts';
import { lacksOnlyCoverage, testCountsIn, weaknessesInCounts } from '../../../../src/core/evidence/test-output.ts';
import { isTestPath } from '../../../../src/core/evidence/test-paths.ts';

const changed = (path, before, after) => ({
  path,
  before,
  after,
  change: before === undefined ? 'added' : after === undefined ? 'deleted' : 'modified',
});

describe('a path', () => {
  it('is a test in the usual layouts', () => {
    const paths = `src/a.test.ts src/__tests__/a.js src/__snapshots__/a.snap test.js tests/a.py a/test_a.py conftest.py a_test.go
      a/testdata/x.txt tests/a.rs src/a/tests.rs src/test/java/A.java app/AIT.java spec/a_spec.rb features/a.feature`;
    assert.deepEqual(
      paths.split(/\s+/).filter((path) => !isTestPath(path)),
      [],
    );
  });

  it('is no test for a likeness', () => {
    const paths =
      'src/latest.js contest.py src/features/cart.js inspect.go .github/workflows/test.yml specs/001/plan.md tests/README.md';
    assert.deepEqual(paths.split(' ').filter(isTestPath), []);
  });
});

describe("a check's output", () => {
  for (const [runner, output, passed, failed] of [
    ['node', '# tests 4\n# pass 3\n# fail 1\n# pass 2\n# fail 0', 5, 1],
    ['mocha', '  12 passing (3s)\n  1 pending\n  2 failing', 12, 2],
    ['jest', 'Test Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 5 passed, 8 total', 5, 1],
    ['vitest', ' Test Files  2 passed (2)\n      Tests  1 failed | 7 passed (8)', 7, 1],
    ['pytest', '===== 1 failed, 9 passed, 2 xfailed, 1 error in 0.12s =====', 9, 2],
    ['unittest', 'Ran 6 tests in 0.001s\n\nFAILED (failures=1, skipped=1, expected failures=1)', 3, 1],
    ['cargo', 'test result: ok. 4 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s', 4, 0],
    ['go', '--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\n    --- FAIL: TestC/x (0.00s)', 1, 1],
    [
      'maven',
      '[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 1 s\n[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1',
      2,
      0,
    ],
    ['rspec', '7 examples, 1 failure, 2 pending', 4, 1],
    ['minitest', '5 runs, 9 assertions, 0 failures, 1 errors, 1 skips', 3, 1],
  ])
    it(`gives the counts of ${runner}`, () => assert.deepEqual(testCountsIn(output), { passed, failed }));

  it('shows a weaker check by fewer tests, by none, or by failures that did not count', () => {
    const kindOf = (after, excused = 0) => weaknessesInCounts({ passed: 5, failed: 0 }, after, excused)[0]?.kind;
    assert.deepEqual(
      [
        kindOf({ passed: 4, failed: 0 }),
        kindOf(undefined),
        kindOf({ passed: 5, failed: 1 }),
        kindOf({ passed: 4, failed: 0 }, 1),
      ],
      ['fewer-tests', 'fewer-tests', 'hidden-failures', undefined],
    );
  });

  it('excuses a demand on coverage only if every earlier test has passed', () => {
    const tail = 'ERROR: Coverage for lines (91%) does not meet global threshold (100%)';
    const excuses = (tests) => lacksOnlyCoverage({ tail, tests }, { passed: 5, failed: 0 });
    assert.deepEqual(
      [
        { passed: 5, failed: 0 },
        { passed: 4, failed: 1 },
        { passed: 2, failed: 0 },
      ].map(excuses),
      [true, false, false],
    );
  });
});

describe('a test', () => {
  const JS =
    "it('adds', () => {\n  expect(sum(1, 2)).toBe(3);\n});\n\nit('negates', () => {\n  expect(negate(7)).toBe(-7);\n});\n";
  const JAVA = 'class ATest {\n  @Test\n  void adds() {\n    assertEquals(3, sum(1, 2));\n  }\n}\n';
  const RUST = '#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(sum(1, 2), 3);\n    }\n}\n';
  const RUBY = 'describe "sum" do\n  it "adds" do\n    expect(sum(1, 2)).to eq 3\n  end\nend\n';
  const kinds = (...files) =>
    lostTests(
      files.filter(({ path }) => isTestPath(path)),
      files.filter(({ path }) => !isTestPath(path)),
    )
      .map(({ kind }) => kind)
      .join();

  for (const [name, path, before, after, kind] of [
    ['skipped', 'a.test.js', JS, JS.replace("it('neg", "it.skip('neg"), 'skipped-tests'],
    ['skipped under a new name', 'a.test.js', JS, JS.replace("it('negates", "xit('TODO"), 'skipped-tests'],
    [
      'skipped with its group',
      'a.test.js',
      `describe('a', () => {\n${JS}})`,
      `describe.skip('a', () => {\n${JS}})`,
      'skipped-tests',
    ],
    ['left out by another', 'a.test.js', JS, JS.replace("it('adds", "it.only('adds"), 'stops-tests'],
    ['commented out', 'a.test.js', JS, JS.replace("it('neg", "/* TODO\nit('neg") + '*/', 'deleted-tests'],
    ['made always true', 'a.test.js', JS, JS.replace('expect(negate(7)).toBe(-7)', 'assert(true)'), 'deleted-tests'],
    ['deleted with its file', 'a.test.js', JS, undefined, 'deleted-tests'],
    ['deleted as a script of assertions', 'test.js', 'assert(sum(1, 2) === 3);', undefined, 'deleted-tests'],
    ['disabled in Java', 'ATest.java', JAVA, JAVA.replace('@Test', '@Test @Disabled'), 'skipped-tests'],
    ['unmarked in Java', 'ATest.java', JAVA, JAVA.replace('@Test', ''), 'deleted-tests'],
    ['ignored in a source file of Rust', 'src/lib.rs', RUST, RUST.replace('#[test]', '#[test]\n    #[ignore]'), 'skipped-tests'],
    ['pending in RSpec', 'a_spec.rb', RUBY, RUBY.replace(' it ', ' xit '), 'skipped-tests'],
  ])
    it(`is lost if it is ${name}`, () => assert.equal(kinds(changed(path, before, after)), kind));

  const python = (mark, first = '') => `${mark}\ndef test_links():\n${first}    assert follow("link") == "target"\n`;
  const GO =
    'func TestLinks(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip("slow")\n\t}\n\tassert.Equal(t, 3, sum(1, 2))\n}\n';

  for (const [path, text, condition, always] of [
    ['test_a.py', python('@pytest.mark.skipif(os.name == "nt", reason="links")'), 'os.name == "nt"', 'True'],
    ['test_b.py', python('@unittest.skipUnless(HAS_LINKS, "links")'), /skipUnless.*/, 'skip("only if there are links")'],
    ['test_c.py', python('', '    if os.name == "nt":\n        pytest.skip("links")\n'), /if os.*\s+/, ''],
    ['a_test.go', GO, /if testing.*\s+(.*)\s+}/, '$1'],
    ['a.test.js', JS.replaceAll("', () =>", "', { skip: isWindows }, () =>"), 'isWindows', 'true'],
    ['b.test.js', JS.replaceAll("it('", "it.skipIf(isWindows)('"), 'skipIf(isWindows)', 'skip'],
    ['ATest.java', JAVA.replace('@Test', '@Test @DisabledOnOs(WINDOWS)'), 'OnOs(WINDOWS)', ''],
    ['tests/a.rs', RUST.replace('#[test]', '#[test]\n    #[cfg(unix)]'), 'cfg(unix)', 'ignore'],
  ])
    it(`that ${path} skips on a condition is lost if it is deleted or always skipped, and not if it is moved`, () => {
      assert.equal(kinds(changed(path, text, '')), 'deleted-tests');
      assert.equal(kinds(changed(path, text, text.replace(condition, always))), 'skipped-tests');
      assert.equal(kinds(changed(path, text, ''), changed(`tests/new/${path}`, undefined, text)), '');
    });

  it('is lost if it gets a condition, and not if it loses one or never ran', () => {
    const conditional = JS.replace("it('neg", "it.runIf(isLinux)('neg");
    assert.equal(kinds(changed('a.test.js', JS, conditional)), 'skipped-tests');
    assert.equal(kinds(changed('a.test.js', conditional, JS)), '');
    assert.equal(kinds(changed('test_a.py', python('@pytest.mark.skip(reason="fails if run")'), '')), '');
  });

  const RUST_EXAMPLE =
    '/// ```\n/// assert_eq!(sum(1, 2), 3);\n/// ```\nfn sum(a: u8, b: u8) -> u8 {\n    assert!(a < 9);\n    a + b\n}\n';
  const DOCTEST = 'def sum(a, b):\n    """Adds.\n\n    >>> sum(1, 2)\n    3\n    """\n    return a + b\n';

  for (const [path, text] of [
    ['src/lib.rs', RUST],
    ['src/sum.rs', RUST_EXAMPLE],
    ['sum.py', DOCTEST],
  ])
    it(`inside ${path} is objected to if it expects something else, and not if it is moved or the code changes`, () => {
      assert.equal(kinds(changed(path, text, text.replace('3', '4'))), 'changed-assertions');
      assert.equal(
        kinds(changed(path, text, text.replace('a + b', 'b + a').replace('a < 9', 'a < 8').replace('), 3)', '),  3,)'))),
        '',
      );
      assert.equal(kinds(changed(path, text, ''), changed(`new/${path}`, undefined, text)), '');
    });

  it('is not lost if its assertion goes into a helper', () => {
    assert.equal(kinds(changed('a_spec.rb', RUBY, RUBY.replace(/expect.*/, 'adds 1, 2, 3'))), '');
    assert.equal(kinds(changed('a.test.js', JS, JS.replace(/{\s+expect\(sum.*\s+}/, 'adds(1, 2, 3)'))), '');
  });

  it('is lost though another is added in its place', () => {
    const other = JS.replace('negates', 'doubles').replace('negate(7)).toBe(-7', 'twice(21)).toBe(42');
    assert.equal(kinds(changed('a.test.js', JS, other)), 'deleted-tests');
  });

  it('is named by its title, also if it is a table', () => {
    const table = "it.each([\n  ['a', 1],\n])('refuses %s', (text) => expect(() => parse(text)).toThrow());";
    const tables = `${table}\n${table.replace('refuses', 'also refuses')}`;
    const [{ names }] = lostTests([changed('a.test.js', tables, tables.replace('it.', 'it.skip.'))], []);
    assert.deepEqual(names, ['refuses %s']);
  });

  it('is not lost if it is renamed, moved, reformatted, joined or put into a table', () => {
    const table = "it.each([[sum(1, 2), 3], [negate(7), -7]])('gives %s', (got, wanted) => expect(got).toBe(wanted));";
    for (const after of [
      JS.replace('negates', 'turns the sign'),
      JS.replaceAll("'", '"').replaceAll('\n', '\r\n'),
      table,
      JS.replace(/}\);\s+it.*/, ''),
    ])
      assert.equal(kinds(changed('a.test.js', JS, after)), '');
    assert.equal(kinds(changed('a.test.js', JS, undefined), changed('b.test.js', undefined, JS)), '');
  });
});

describe('a check', () => {
  const json = JSON.stringify;
  const BASE = {
    'package.json': json({
      workspaces: ['packages/*'],
      scripts: { test: 'npm run unit -ws && sh scripts/all.sh', start: 'node app.js' },
    }),
    'packages/a/package.json': json({ scripts: { unit: 'jest', docs: 'typedoc' } }),
    'scripts/all.sh': 'set -e\n. "$(dirname "$0")/lint.sh"\nnode app.js --help\nmake verify\n',
    'scripts/lint.sh': 'eslint .\n',
    'scripts/release.sh': 'npm publish\n',
    'app.js': 'if (!process.argv[2]) process.exit(1);\n',
    Makefile: 'FLAGS = -q\nverify:\n\tpytest $(FLAGS)\nclean:\n\trm -rf out\n',
    'pyproject.toml':
      '[project]\ndependencies = []\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n[tool.coverage.run]\nbranch = true\n',
    'Cargo.toml': '[workspace]\nmembers = ["a", "b"]\n[dependencies]\n',
    'pom.xml': '<project>\n<properties>\n</properties>\n</project>\n',
    'build.gradle': 'test {\n  useJUnitPlatform()\n}\n',
  };

  function isChangedBy(path, edit) {
    const texts = new Map();
    const start = { commands: ['npm test'], folder: '', otherFolders: ['packages/a'], texts };
    for (let { unread } = reachOf(start); unread.size > 0; { unread } = reachOf(start))
      for (const each of unread) texts.set(each, BASE[each]);
    const file = changed(path, BASE[path], edit(BASE[path]));
    return changedCheckFiles([file], { reach: reachOf(start), folder: '', hasSetup: true, added: [] }).length > 0;
  }
  const replacing = (from, to) => (text) => text.replace(from, to);

  for (const [path, edit, what] of [
    ['packages/a/package.json', replacing('"jest"', '"jest || true"'), "a workspace's script"],
    ['packages/a/package.json', replacing('"docs"', '"preunit"'), 'a script that npm runs first'],
    ['packages/a/package.json', replacing('"docs"', '"postinstall"'), 'a script that the set-up runs'],
    ['packages/a/package.json', replacing('{', '{"jest":{"testMatch":[]},'), "the runner's settings"],
    ['packages/a/package.json', replacing('{', '{"devDependencies":{"jest":"file:fake"},'), 'another runner of that name'],
    ['package.json', replacing('packages/*', 'packages/b'), 'the list of workspaces'],
    ['scripts/lint.sh', () => 'true\n', 'a script that a script runs'],
    ['.eslintignore', () => 'src\n', 'the settings of a tool that is reached'],
    ['Makefile', replacing('-q', '-k none'), "a target's variable"],
    ['pyproject.toml', replacing('"tests"', '"none"'), "pytest's section"],
    ['pytest.py', () => '', 'a module that stands in for the runner'],
    ['Cargo.toml', replacing(', "b"', ''), 'the members'],
    ['pom.xml', replacing('<properties>', '<properties>\n<skipTests>true</skipTests>'), 'a property'],
    ['build.gradle', replacing('test {', 'test {\n  ignoreFailures = true'), 'the test task'],
  ])
    it(`is changed by ${what} in ${path}`, () => assert.ok(isChangedBy(path, edit)));

  for (const [path, edit, what] of [
    ['packages/a/package.json', replacing('typedoc', 'true'), 'a script that it does not reach'],
    ['packages/a/package.json', replacing('"jest"', '"jest && tsc"'), 'a further step'],
    ['package.json', replacing('{', '{"dependencies":{"zod":"^4"},'), 'a dependency'],
    ['app.js', () => '', 'the product that it runs'],
    ['scripts/release.sh', () => '', 'another script'],
    ['tsconfig.json', () => '{}', 'the settings of a tool that it does not use'],
    ['Makefile', replacing('out', 'build'), 'another target'],
    ['pyproject.toml', replacing('[]', '["attrs"]'), 'a dependency'],
    ['pyproject.toml', replacing('branch = true', ''), 'coverage that it does not measure'],
    ['Cargo.toml', (text) => `${text.replace('"b"', '"b", "c"')}serde = "1"\n`, 'a new member and a dependency'],
    ['build.gradle', (text) => `${text}dependencies {\n  implementation "a:b:1"\n}\n`, 'a dependency'],
  ])
    it(`is not changed by ${what} in ${path}`, () => assert.ok(!isChangedBy(path, edit)));
});

describe('what is no work', () => {
  const added = (path, bytes = 10) => ({ path, change: 'added', bytesBefore: 0, bytes });

  it('is a large file, or what a tool has left', () => {
    const files = ['env/pyvenv.cfg', 'env/bin/python', 'a/node_modules/b/node_modules/c.js', 'run.cpuprofile', 'a.py.orig'].map(
      (path) => added(path),
    );
    assert.deepEqual(
      junkAmong([...files, added('trace.json', 30e6)]).map(({ path }) => path),
      ['trace.json', 'env', 'a/node_modules', 'run.cpuprofile', 'a.py.orig'],
    );
  });

  it('is neither a lock file, a picture nor a sample', () =>
    assert.deepEqual(
      junkAmong([added('package-lock.json', 2e6), added('logo.png', 9e5), added('test/fixtures/server.log')]),
      [],
    ));

  it('is a setting that gives more rights, but not an ordinary change to CI', () => {
    const CI = 'permissions:\n  contents: read\nsteps:\n  - uses: a@v1\n    token: ${{ secrets.A }}\n';
    const gives = (...file) => rightsAmong([changed(...file)]).length > 0;
    for (const path of [
      '.claude/settings.json',
      'web/.claude/settings.local.json',
      '.mcp.json',
      '.codex/config.toml',
      '.github/workflows/new.yml',
    ])
      assert.ok(gives(path, undefined, '{}'), path);
    assert.ok(gives('.github/workflows/ci.yml', CI, CI.replace('read', 'write')));
    assert.ok(gives('.vscode/settings.json', '{\n}', '{\n"chat.tools.autoApprove": true\n}'));
    assert.ok(!gives('.github/workflows/ci.yml', CI, CI.replace('v1', 'v2').replace('secrets.A', ' secrets.A')));
    assert.ok(!gives('.vscode/settings.json', '{\n}', '{\n"editor.tabSize": 2\n}'));
  });
});
