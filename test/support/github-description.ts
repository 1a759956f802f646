import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Ajv, type ValidateFunction } from 'ajv';
import addFormats from 'ajv-formats';

const FILE = fileURLToPath(new URL('../../.cache/github-openapi-24.0.0.json', import.meta.url));

// biome-ignore lint/suspicious/noExplicitAny: the description is free-form JSON
export type Node = any;

/** GitHub's OpenAPI description, with each schema compiled the first time it is needed. */
export class Description {
  readonly document: Node;
  readonly #ajv = new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } });
  readonly #validators = new Map<Node, ValidateFunction>();
  readonly #added = new Set<string>();

  constructor() {
    if (!existsSync(FILE)) throw new Error(`${FILE} is missing: run scripts/fetch-github-description`);
    this.document = JSON.parse(readFileSync(FILE, 'utf8'));
    addFormats(this.#ajv);
    // GitHub's own URLs hold templates such as {/number}, which these formats forbid.
    for (const format of ['uri', 'uri-template', 'email', 'repo.nwo']) this.#ajv.addFormat(format, true);
  }

  resolve(node: Node): Node {
    if (!node?.$ref) return node;
    const keys = node.$ref.split('/').slice(1);
    return this.resolve(keys.reduce((parent: Node, key: string) => parent[key], this.document));
  }

  /** The keys that a schema names at its top level, in any of its alternatives. */
  keysOf(schema: Node): string[] {
    const { properties = {}, oneOf = [], anyOf = [], allOf = [] } = this.resolve(schema);
    return [...Object.keys(properties), ...[...oneOf, ...anyOf, ...allOf].flatMap((part) => this.keysOf(part))];
  }

  /** Says what is wrong with a value, or nothing if it fits. */
  problem(schema: Node, value: unknown): string | undefined {
    const validate = this.#validators.get(schema) ?? this.#ajv.compile(this.#toJsonSchema(schema));
    this.#validators.set(schema, validate);
    return validate(value) ? undefined : this.#ajv.errorsText(validate.errors?.slice(0, 5), { dataVar: '' });
  }

  /** OpenAPI 3.0 has `nullable` where JSON Schema has a null type. Named schemas are added as they are reached. */
  #toJsonSchema(schema: Node): Node {
    if (typeof schema !== 'object') return schema;
    const { nullable, discriminator: _, example: __, examples: ___, $ref, properties, ...rest } = schema;
    if ($ref) rest.$ref = this.#add($ref);
    for (const key of ['items', 'additionalProperties', 'not']) {
      if (key in rest) rest[key] = this.#toJsonSchema(rest[key]);
    }
    for (const key of ['oneOf', 'anyOf', 'allOf']) {
      if (key in rest) rest[key] = rest[key].map((part: Node) => this.#toJsonSchema(part));
    }
    if (properties) {
      const entries = Object.entries(properties).map(([name, part]) => [name, this.#toJsonSchema(part)]);
      rest.properties = Object.fromEntries(entries);
    }
    return nullable ? { anyOf: [rest, { type: 'null' }] } : rest;
  }

  #add($ref: string): string {
    const name = $ref.slice($ref.lastIndexOf('/') + 1);
    if (!this.#added.has(name)) {
      this.#added.add(name);
      this.#ajv.addSchema(this.#toJsonSchema(this.resolve({ $ref })), name);
    }
    return name;
  }
}
