import { type Converted, type ExportFormat, type ImportContext, Skip } from '../../asset.ts';
import { mappingOf, mappletOf } from '../../dataflow/definitions.ts';
import type { SourceFile } from '../../source.ts';
import { TaskBinding } from './binding.ts';
import { CloudObject } from './entry.ts';
import { readGraph } from './graph.ts';

export const cloudMappings: ExportFormat = {
  read(source) {
    const template = CloudObject.inBundle(source, 'mappingTemplate.json');
    if (!template) return undefined;
    const isMapplet = source.type === 'DMAPPLET' || template.text('documentType') === 'MAPPLET';
    const convert = (context: ImportContext): Converted => {
      const graph = graphOf(template, source);
      if (isMapplet) return { ...mappletOf(context), offers: { graph } };
      const flow = readGraph(
        graph,
        template.name,
        template.description || graph.description,
        new TaskBinding(context, graph),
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
function graphOf(template: CloudObject, source: SourceFile): CloudObject {
  const file = `bin/${template.text('templateId')}.bin`;
  const part = source.parts.get(file) ?? source.near(file);
  if (!part) throw new Skip('broken-file', `It lacks ${file}, which holds the transformations.`);
  if (!part.head.trimStart().startsWith('{'))
    throw new Skip('unsupported-asset', 'It is a Visio template, and no mapping.');
  return CloudObject.graph(part.json());
}
