import { LoaderCircle, Table2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Preview } from '#mappings/task/preview.ts';
import type { JsonObject } from '#model/json.ts';
import type { PreviewChoices } from '../../server/api/preview.ts';
import { useCall } from '../api.ts';
import { Button } from '../ui/button.tsx';
import { Empty, Loading, Notice } from '../ui/feedback.tsx';
import { formatCount } from '../ui/format.ts';
import { FieldsForm } from './fields-form.tsx';
import { formValues, useFormText } from './form-text.ts';

const SAMPLES = [1000, 100_000, 1_000_000];

interface PreviewProps {
  /** A mapping, or a task that runs one. */
  readonly name: string;
  /** The step that is selected in the diagram. */
  readonly step: string | undefined;
}

export function PreviewRows({ name, step }: PreviewProps): ReactNode {
  const { result, error } = useCall('previewChoices', { name }, { on: 'project' });
  return result && !error ? <PreviewForm name={name} step={step} choices={result} /> : <Loading error={error} />;
}

/** It reads real sources, so the first preview needs a click. After that it follows the selected step and each save. */
function PreviewForm({
  name,
  step,
  choices: { input, steps },
}: PreviewProps & { readonly choices: PreviewChoices }): ReactNode {
  const [typed, setTyped] = useFormText(`run.${name}`, input);
  const [sample, setSample] = useState(1000);
  const [picked, setPicked] = useState<{ readonly place: number; readonly since: string | undefined }>();
  const [asked, setAsked] = useState<{ readonly values: JsonObject; readonly time: number }>();
  const places = steps.flatMap(({ label, groups }, index) =>
    (groups.length > 0 ? groups : [undefined]).map((group) => ({
      label: group ? `${label} → ${group}` : label,
      after: { step: index, group },
    })),
  );
  const selected = places.findIndex(({ after }) => `steps.${after.step}` === step);
  const place = picked && picked.since === step ? picked.place : selected < 0 ? places.length - 1 : selected;
  const after = places[place]?.after;
  const { result, error, stale } = useCall('previewRows', asked && after && { name, after, sample, ...asked }, {
    on: 'project',
  });
  const busy = stale && !error;
  return (
    <>
      <form
        className="stack padded preview-form"
        onSubmit={(event) => {
          event.preventDefault();
          setAsked({ values: formValues(input, typed), time: Date.now() });
        }}
      >
        <FieldsForm fields={input} typed={typed} misfits={result?.misfits} onChange={setTyped} />
        <div className="row">
          <select
            aria-label="After the step"
            value={place}
            onChange={({ target }) => setPicked({ place: Number(target.value), since: step })}
          >
            {places.map(({ label }, index) => (
              <option key={label} value={index}>
                After {label}
              </option>
            ))}
          </select>
          <select aria-label="Rows to read" value={sample} onChange={({ target }) => setSample(Number(target.value))}>
            {SAMPLES.map((count) => (
              <option key={count} value={count}>
                Read {formatCount(count, 'row')}
              </option>
            ))}
          </select>
          <Button type="submit" look="primary" icon={busy ? LoaderCircle : Table2} aria-busy={busy}>
            Preview
          </Button>
        </div>
        {error && <Notice tone="error">{error}</Notice>}
      </form>
      {!asked && (
        <Empty icon={Table2} title="See the rows after any step">
          A preview reads the sources and writes nothing. It follows the step that you select.
        </Empty>
      )}
      {result?.preview && !error && <Rows preview={result.preview} stale={stale} />}
    </>
  );
}

function Rows({ preview, stale }: { readonly preview: Preview; readonly stale: boolean }): ReactNode {
  const { fields, rows, count, rejected, sampled, skipped } = preview;
  return (
    <>
      <div className="scroll preview-rows" data-stale={stale}>
        <table className="table" aria-label="Rows">
          <thead>
            <tr>
              {fields.map(({ name, type }) => (
                <th key={name}>
                  {name} <small>{type}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>
                {fields.map(({ name }, column) => (
                  <td key={name} title={row[column] ?? undefined}>
                    {row[column] ?? <em>null</em>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="hint browser-foot" role="status">
        {count > rows.length && `The first ${rows.length} of `}
        {formatCount(count, 'row')}
        {rejected > 0 && `, and ${rejected.toLocaleString()} rejected`}
        {sampled && ', from the beginning of each source'}. Nothing was written.
        {skipped.map((sentence) => ` ${sentence}`)}
      </p>
    </>
  );
}
