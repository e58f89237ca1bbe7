import { type Context, type Converted, type Format, Skip } from '../../asset.ts';
import type { Source } from '../../source.ts';
import { mappingOf, mappletOf } from '../mappings.ts';
import { Binding } from './binding.ts';
import { Entry } from './entry.ts';
import { readGraph } from './graph.ts';

export const cloudMappings: Format = {
  read(source) {
    const template = Entry.inBundle(source, 'mappingTemplate.json');
    if (!template) return undefined;
    const isMapplet = source.type === 'DMAPPLET' || template.text('documentType') === 'MAPPLET';
    const convert = (context: Context): Converted => {
      const graph = graphOf(template, source);
      if (isMapplet) return { ...mappletOf(context), offers: { graph } };
      const flow = readGraph(
        graph,
        template.name,
        template.description || graph.description,
        new Binding(context, graph),
      );
      return { ...mappingOf(flow, context), offers: { graph } };
    };
    return [
      {
        kind: isMapplet ? 'mapplet' : 'mapping',
        name: template.name,
        guid: template.text('assetFrsGuid') || undefined,
        convert,
      },
    ];
  },
};

/** The bundle's other `.bin` is a picture. */
function graphOf(template: Entry, source: Source): Entry {
  const file = `bin/${template.text('templateId')}.bin`;
  const part = source.parts.get(file) ?? source.near(file);
  if (!part) throw new Skip('broken-file', `It lacks ${file}, which holds the transformations.`);
  if (!part.head.trimStart().startsWith('{'))
    throw new Skip('unsupported-asset', 'It is a Visio template, and no mapping.');
  return Entry.graph(part.json());
}
