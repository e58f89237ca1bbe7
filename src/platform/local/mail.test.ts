import { readdirSync, readFileSync } from 'node:fs';
import { scratchFolder } from '#test/support/cli.ts';
import { mailContract } from '../mail.contract.ts';
import { localMail } from './mail.ts';

mailContract(() => {
  const data = scratchFolder();
  const delivered = () =>
    readdirSync(`${data}/outbox`).map((name) => {
      const [, to, text] = /^X-Envelope-To: (.*?)\r\n(?! )(.*)/s.exec(readFileSync(`${data}/outbox/${name}`, 'utf8'));
      return { text, to: to.split(/,\s+/) };
    });
  return { mail: localMail(data), delivered };
});
