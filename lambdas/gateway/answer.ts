import { postMessage } from '#runs/messages.ts';
import type { Run, RunPlatform } from '#runs/run.ts';
import { Sealer, sealGiven } from '#runs/sealing.ts';
import { processUrls } from '#runs/urls.ts';
import type { AdmittedCall } from './admission.ts';
import { restProtocol, startAndAnswer } from './call.ts';
import { faultForCaller } from './errors.ts';
import { readInput } from './input.ts';
import { openApi } from './openapi.ts';
import type { Request } from './request.ts';
import { json, type Response, respond } from './response.ts';

/** Handles an authorized call. The XML code is loaded lazily. */
export async function answer(platform: RunPlatform, request: Request, call: AdmittedCall): Promise<Response> {
  const { manifest } = platform;
  switch (call.kind) {
    case 'rest':
      return startAndAnswer(platform, request, call, restProtocol(request, call.parameters));
    case 'soap': {
      const { soapProtocol } = await import('./soap/protocol.ts');
      return startAndAnswer(platform, request, call, soapProtocol(request, manifest));
    }
    case 'swagger':
      return json(200, openApi(manifest, [call.process], request.baseUrl));
    case 'wsdl': {
      const { wsdl } = await import('./soap/wsdl.ts');
      const url = `${request.baseUrl}${processUrls(manifest, call.process)?.soap}`;
      return respond(200, 'text/xml', wsdl(manifest, call.process, url));
    }
    case 'status':
      return status({ ...call.run, output: await new Sealer(platform.secrets).open(call.run.output ?? null) });
    case 'message': {
      const { run, name, input, user } = call;
      await postMessage(platform, run, name, await sealGiven(platform.secrets, input, await readInput(request, input)));
      platform.log.info(`${name} was sent by ${user ?? 'an anonymous caller'}.`, { runId: run.runId });
      return json(202, { RunId: run.runId }, { 'X-Run-Id': run.runId });
    }
  }
}

function status(run: Run): Response {
  const { runId, name, status, startTime, endTime = null, output = null } = run;
  const { code, reason } = faultForCaller(run);
  const fault = status === 'FAILED' || status === 'STOPPED' ? { code, reason } : null;
  return json(200, { runId, assetName: name, status, startTime, endTime, output, fault }, { 'X-Run-Id': runId });
}
