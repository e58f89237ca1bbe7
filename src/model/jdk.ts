import path from 'node:path';

export const INSTALL_JDK =
  'Install a JDK, version 11 or later (on Debian and Ubuntu: apt install default-jdk-headless), so that javac is on the PATH or under JAVA_HOME.';

export function jdkTool(name: 'java' | 'javac'): string {
  const home = process.env.JAVA_HOME;
  return home ? path.join(home, 'bin', name) : name;
}
