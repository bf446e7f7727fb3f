// When a request or its stream of replies fails, Gradio ignores all further events and then reloads the page, which
// loses the visitor's work. It has no setting for this, so the failure is kept from it and told to the panel instead.

const LOST = "The connection to the server was lost. Try again.";
const CLOSE = 'data: {"msg":"close_stream"}\n\n';
const plainFetch = window.fetch;
// The server may go on sending a session's replies down a dead stream, so each cut begins a new session.
let cuts = 0;

async function join(address, options) {
  const body = JSON.parse(options.body);
  body.session_hash += `-${cuts}`;
  try {
    return await plainFetch(address, { ...options, body: JSON.stringify(body) });
  } catch {
    const { panel, run, fields } = body.event_data ?? {};
    if (fields) document.getElementById(panel).receive({ run, refusal: LOST });
    return Response.json({ detail: [] }, { status: 422 }); // The one failure that Gradio passes over in silence.
  }
}

/** Pass on whole messages, and return whether the server ended the stream in good order. */
async function relay(request, send) {
  const address = request.url.replace(/session_hash=\w+/, `$&-${cuts}`);
  const reader = (await plainFetch(new Request(address, request))).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
    const messages = (rest + chunk.value).split("\n\n");
    rest = messages.pop();
    for (const message of messages) {
      const ending = message.match(/"msg": ?"(close_stream|unexpected_error)"/);
      if (ending) return ending[1] === "close_stream";
      send(`${message}\n\n`);
    }
  }
  return false;
}

async function listen(request) {
  async function start(stream) {
    if (!(await relay(request, (text) => stream.enqueue(text)).catch(() => false))) {
      cuts += 1;
      for (const panel of document.querySelectorAll("cx-panel[state=running]")) panel.refuse(LOST);
    }
    stream.enqueue(CLOSE); // Gradio then opens a new stream for the next request.
    stream.close();
  }
  return new Response(new ReadableStream({ start }).pipeThrough(new TextEncoderStream()));
}

window.fetch = (target, options) => {
  const route = String(target.url ?? target).match(/\/gradio_api\/queue\/(join|data)\?/)?.[1];
  return ({ join, data: listen }[route] ?? plainFetch)(target, options);
};
