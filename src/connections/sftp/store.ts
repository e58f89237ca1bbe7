import { DiskStore } from '#platform/files/disk-store.ts';
import type { Platform } from '#platform/platform.ts';
import type { FileStore } from '#platform/storage.ts';
import { sftpDisk } from './disk.ts';
import { loginTo } from './login.ts';
import { SftpSession } from './session.ts';
import type { SftpSpec } from './spec.ts';

export function openStore(spec: SftpSpec, { secrets, onClose }: Pick<Platform, 'secrets' | 'onClose'>): FileStore {
  const session = new SftpSession(loginTo(spec, secrets));
  onClose(() => session.close());
  return new DiskStore(sftpDisk(session), spec.root.replace(/^~(?=\/|$)/, '.'));
}
