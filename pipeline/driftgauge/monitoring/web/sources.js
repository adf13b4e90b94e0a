// Where the page's data comes from: a running monitor, or the report's own file. Both answer alike.

export const bytesOf = (base64) => {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
};

export class MonitorSource {
  live = true;
  explained = () => [];
  overview = (model) => this.#get("overview", model === null ? {} : { model }, 5);
  chunks = (model, start) => this.#get("chunks", { model, start }, 60);
  record = (model, number) => this.#get("record", { model, number }, 60);
  explanation = (model, number) => this.#get("explanation", { model, number }, 600);

  async #get(path, query, seconds) {
    const signal = AbortSignal.timeout(1000 * seconds);
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { signal }).catch(() => {
      throw new Error("The monitor does not answer.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}

export class ReportSource {
  live = false;
  #report;

  constructor(report) {
    this.#report = report;
  }

  overview = async () => this.#report.overview;
  chunks = async (model) => this.#model(model).chunks;
  explained = (model) => this.#model(model).explanations.map(([number]) => number);
  explanation = async (model, number) => new Map(this.#model(model).explanations).get(number);

  async record(model, number) {
    const [start, packed] = this.#model(model).records.findLast(([start]) => start <= number);
    const stream = new Blob([bytesOf(packed)]).stream().pipeThrough(new DecompressionStream("deflate"));
    return (await new Response(stream).json())[number - start];
  }

  #model(name) {
    return this.#report.models.find((model) => model.name === name);
  }
}
