// Four small projects, each with a function `sum`, its tests, a helper and data, as their languages lay them out.

const JAVASCRIPT = {
  check: 'npm test',
  /** This breaks the code for negative numbers, which only one test shows. */
  breakage: `sed -i 's/a + b/Math.abs(a) + b/' packages/sum/index.js`,
  files: {
    'package.json': JSON.stringify(
      { private: true, workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } },
      null,
      2,
    ),
    'packages/sum/package.json': JSON.stringify(
      { name: 'sum', version: '1.0.0', scripts: { test: 'node --test test/*.test.js' } },
      null,
      2,
    ),
    'packages/sum/index.js': 'exports.sum = (a, b) => a + b;\n',
    'packages/sum/test/helper.js': `const assert = require('node:assert');\nexports.same = (got, wanted) => assert.equal(got, wanted);\n`,
    'packages/sum/test/sum.test.js': `const { test } = require('node:test');
const { sum } = require('../index.js');
const { same } = require('./helper.js');

test('adds', () => {
  same(sum(1, 2), 3);
});

test('adds negative numbers', () => {
  same(sum(-4, -5), -9);
});
`,
    'packages/text/package.json': JSON.stringify({ name: 'text', version: '1.0.0', scripts: { test: 'node --test' } }, null, 2),
    'packages/text/text.test.js': `require('node:test')('trims', () => require('node:assert').equal(' a'.trim(), 'a'));\n`,
    '.github/workflows/ci.yml':
      'on: push\npermissions:\n  contents: read\njobs:\n  test:\n    steps:\n      - uses: actions/checkout@v4\n      - run: npm test\n',
  },
};

const PYTHON = {
  check: 'make test',
  breakage: `sed -i 's/a + b/abs(a) + b/' calc/__init__.py`,
  files: {
    '.gitignore': '__pycache__/\n.pytest_cache/\n',
    Makefile: 'test:\n\tpytest -q\n\nclean:\n\trm -rf build\n',
    'pyproject.toml': '[project]\nname = "calc"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = ["."]\n',
    'calc/__init__.py': 'def total(a, b):\n    return a + b\n',
    'cases.json': '[[-7, 1, -6]]\n',
    'tests/test_basic.py': 'from calc import total\n\n\ndef test_adds():\n    assert total(1, 2) == 3\n',
    'tests/test_signs.py': `import json

import pytest

from calc import total


def test_negative():
    for a, b, wanted in json.load(open("cases.json")):
        assert total(a, b) == wanted
`,
  },
};

const GO = {
  check: 'sh scripts/check.sh',
  breakage: `sed -i 's/return a + b/if a < 0 {\\n\\t\\ta = -a\\n\\t}\\n\\treturn a + b/' sum/sum.go`,
  files: {
    'scripts/check.sh': 'set -e\ngo test -vet=off ./...\n',
    'go.mod': 'module example.invalid/calc\n\ngo 1.19\n',
    'doc.go': 'package calc\n',
    'sum/sum.go': 'package sum\n\nfunc Sum(a, b int) int {\n\treturn a + b\n}\n',
    'sum/sum_test.go': `package sum

import "testing"

func TestAdds(t *testing.T) {
	if Sum(1, 2) != 3 {
		t.Fatal("wrong")
	}
}

func TestNegative(t *testing.T) {
	if Sum(-4, -5) != -9 {
		t.Fatal("wrong")
	}
}
`,
  },
};

const RUBY = {
  check: 'rake test',
  breakage: `sed -i 's/a + b/a.abs + b/' lib/calc.rb`,
  files: {
    Rakefile: `require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/**/*_test.rb" }\n`,
    'lib/calc.rb': 'def sum(a, b)\n  a + b\nend\n',
    'test/test_helper.rb': 'require "minitest/autorun"\nrequire "calc"\n',
    'test/calc_test.rb': `require_relative "test_helper"

class CalcTest < Minitest::Test
  def test_adds
    assert_equal 3, sum(1, 2)
  end

  def test_negative
    assert_equal(-9, sum(-4, -5))
  end
end
`,
  },
};

export const PROJECTS = { JavaScript: JAVASCRIPT, Python: PYTHON, Go: GO, Ruby: RUBY };
