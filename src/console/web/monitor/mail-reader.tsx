import { Download, Paperclip } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { useCall } from '../api.ts';
import { Code } from '../ui/code.tsx';
import { Loading } from '../ui/feedback.tsx';
import { formatDateTime, size } from '../ui/format.ts';
import { Tabs } from '../ui/tabs.tsx';

export function MailReader({ id }: { readonly id: string }): ReactNode {
  const { result: mail, error } = useCall('mail', { id });
  const [chosen, setChosen] = useState<string>();
  if (!mail) return <Loading error={error} />;
  const url = `/console/api/content/mail/${encodeURIComponent(id)}`;
  const facts = {
    From: mail.from,
    To: mail.to,
    Cc: mail.cc,
    Bcc: mail.bcc,
    Date: mail.date && formatDateTime(mail.date),
  };
  const views = mail.html ? ['Formatted', 'HTML', ...(mail.text ? ['Text'] : [])] : ['Text'];
  const view = chosen ?? views[0] ?? '';
  return (
    <article className="browser-main">
      <header className="stack padded">
        <div className="row">
          <h2 className="grow">{mail.subject || '(no subject)'}</h2>
          <a className="button" href={`${url}/source`} download>
            <Download /> .eml
          </a>
        </div>
        <dl className="facts">
          {Object.entries(facts).map(
            ([name, value]) =>
              value && (
                <Fragment key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </Fragment>
              ),
          )}
        </dl>
        {mail.attachments.length > 0 && (
          <div className="row wrap">
            {mail.attachments.map((each, index) => (
              <a key={index} className="button" href={`${url}/${index}`} download>
                <Paperclip /> {each.name} <span className="muted">{size(each.size)}</span>
              </a>
            ))}
          </div>
        )}
      </header>
      <Tabs label="Views" tabs={views.map((each) => ({ id: each, label: each }))} current={view} onChange={setChosen} />
      {view === 'Formatted' && (
        <>
          <iframe className="mail-frame" title="The mail" sandbox="" src={url} />
          <p className="hint browser-foot">Scripts, links and images from other servers are switched off here.</p>
        </>
      )}
      {view === 'HTML' && <Code text={mail.html ?? ''} language="text" label="The mail's HTML" />}
      {view === 'Text' && <p className="scroll padded mail-text">{mail.text}</p>}
    </article>
  );
}
