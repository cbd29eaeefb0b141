import assert from 'node:assert/strict';
import { openWorkspace } from '../../../src/storage/workspace.ts';

describe('Windows', () => {
  it('is told plainly that it needs WSL', () => {
    const real = Object.getOwnPropertyDescriptor(process, 'platform');
    Object.defineProperty(process, 'platform', { value: 'win32' });
    try {
      assert.throws(() => openWorkspace('/', {}), /does not run on Windows itself.*wsl --install/);
    } finally {
      Object.defineProperty(process, 'platform', real);
    }
  });
});
