// Check uploaded deployment files against their schema, and sum up what people get wrong.
const SCHEMA = JSON.parse(`{
  "type": "object",
  "required": ["name", "services", "version"],
  "additionalProperties": false,
  "properties": {
    "name": {"type": "string", "format": "slug", "maxLength": 24},
    "owner": {"type": "string", "format": "email"},
    "version": {"enum": [1, 2, "2-beta"]},
    "labels": {"type": "object", "additionalProperties": {"type": ["string", "boolean"]}},
    "services": {"type": "array", "minItems": 1, "items": {"$ref": "service"}}
  },
  "definitions": {
    "port": {"type": "integer", "minimum": 1, "maximum": 65535},
    "service": {
      "type": "object",
      "required": ["image", "name"],
      "additionalProperties": false,
      "properties": {
        "name": {"type": "string", "format": "slug"},
        "image": {"type": "string", "format": "image"},
        "replicas": {"type": "integer", "minimum": 0, "maximum": 20, "default": 1},
        "restart": {"enum": ["always", "never", "on-failure"], "default": "always"},
        "cpu": {"type": "number", "minimum": 0.1, "maximum": 8, "default": 0.5},
        "command": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
        "env": {"type": "object", "additionalProperties": {"type": ["string", "number"]}},
        "ports": {"type": "array", "uniqueItems": true, "items": {"anyOf": [
          {"$ref": "port"},
          {"type": "object", "required": ["from", "to"], "properties": {"from": {"$ref": "port"}, "to": {"$ref": "port"}}}
        ]}},
        "sidecars": {"type": "array", "maxItems": 2, "items": {"$ref": "service"}}
      }
    }
  }
}
`);

const FORMATS = { slug: /^[a-z][a-z0-9-]*$/, email: /^[^@ ]+@[^@ ]+\.[a-z]+$/, image: /^[a-z/]+:(latest|\d+\.\d+)$/ };

function typeOf(value) {
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "number";
  if (Array.isArray(value)) return "array";
  return value === null ? "null" : typeof value;
}

function hasType(actual, wanted) {
  if (Array.isArray(wanted)) return wanted.some((one) => hasType(actual, one));
  return actual === wanted || (actual === "integer" && wanted === "number");
}

function equal(a, b) {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (typeof a === "object" && typeof b === "object") {
    return Object.keys(a).length === Object.keys(b).length && Object.keys(a).every((key) => equal(a[key], b[key]));
  }
  return a === b;
}

function fail(run, path, rule, message) {
  run.errors.push({ path, rule, message });
}

function checkNumber(run, schema, value, path) {
  if (schema.minimum !== undefined && value < schema.minimum)
    fail(run, path, "minimum", `${value} < ${schema.minimum}`);
  if (schema.maximum !== undefined && value > schema.maximum)
    fail(run, path, "maximum", `${value} > ${schema.maximum}`);
}

function checkText(run, schema, value, path) {
  if (schema.maxLength !== undefined && value.length > schema.maxLength) fail(run, path, "maxLength", "too long");
  if (schema.format && !FORMATS[schema.format].test(value)) {
    fail(run, path, "format", `'${value}' is no ${schema.format}`);
  }
}

function checkArray(run, schema, value, path) {
  if (value.length < (schema.minItems ?? 0)) fail(run, path, "minItems", "too few items");
  if (schema.maxItems !== undefined && value.length > schema.maxItems) fail(run, path, "maxItems", "too many items");
  if (schema.uniqueItems && value.some((item, i) => value.findIndex((other) => equal(item, other)) < i)) {
    fail(run, path, "uniqueItems", "an item is repeated");
  }
  if (schema.items) {
    value.forEach((item, i) => {
      check(run, schema.items, item, `${path}/${i}`);
    });
  }
}

function checkObject(run, schema, value, path) {
  const properties = schema.properties ?? {};
  for (const key of schema.required ?? []) {
    if (!(key in value)) fail(run, path, "required", `${key} is missing`);
  }
  for (const key of Object.keys(value)) {
    const rule = properties[key] ?? schema.additionalProperties;
    if (rule === false) fail(run, path, "additionalProperties", `${key} is not allowed`);
    else if (rule) check(run, rule, value[key], `${path}/${key}`);
  }
  for (const key of Object.keys(properties)) {
    if (value[key] === undefined && properties[key].default !== undefined) value[key] = properties[key].default;
  }
}

const CHECKS = { integer: checkNumber, number: checkNumber, string: checkText, array: checkArray, object: checkObject };

function check(run, schema, value, path) {
  if (schema.$ref) return check(run, run.root.definitions[schema.$ref], value, path);
  const actual = typeOf(value);
  if (schema.type && !hasType(actual, schema.type)) {
    return fail(
      run,
      path,
      "type",
      `wanted ${Array.isArray(schema.type) ? schema.type.join(" or ") : schema.type}, got ${actual}`,
    );
  }
  if (schema.enum && !schema.enum.some((choice) => equal(choice, value))) {
    fail(run, path, "enum", `not one of ${schema.enum.join(", ")}`);
  }
  if (schema.anyOf && !schema.anyOf.some((option) => validate(option, value, run.root).length === 0)) {
    fail(run, path, "anyOf", "fits none of the choices");
  }
  CHECKS[actual]?.(run, schema, value, path);
}

function validate(schema, value, root = schema) {
  const run = { root, errors: [] };
  check(run, schema, value, "");
  return run.errors;
}

const NAMES = ["api", "web", "worker", "cache", "db", "mailer", "auth", "search"];
const SETTINGS = ["HOST", "PORT", "LOG_LEVEL", "REGION", "TIMEOUT", "TOKEN_FILE", "WORKERS"];

let seed = 31337;

function below(n) {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
}

const chance = (percent) => below(100) < percent;
const oneOf = (list) => list[below(list.length)];

function samplePort() {
  if (chance(2)) return "http";
  if (chance(30)) return { from: 8000 + below(20), to: oneOf([80, 443]) };
  return 3000 + below(40);
}

function sampleService(depth) {
  const service = { name: oneOf(NAMES) + (chance(2) ? " copy" : `-${below(9)}`) };
  if (chance(98)) service.image = `acme/${oneOf(NAMES)}:${oneOf(["latest", "1.4", "2.11", "3.0"])}`;
  if (chance(50)) service.replicas = chance(4) ? "3" : below(22);
  if (chance(30)) service.restart = chance(5) ? "yes" : oneOf(["never", "on-failure"]);
  if (chance(40)) service.cpu = below(33) / 4;
  if (chance(40)) service.command = chance(50) ? "serve --quiet" : ["run", "--jobs", chance(5) ? 4 : "4"];
  if (chance(70)) service.ports = Array.from({ length: 1 + below(3) }, samplePort);
  if (chance(60)) {
    service.env = {};
    for (let count = 1 + below(5); count > 0; count--) {
      service.env[SETTINGS[count + below(2)]] = chance(2) ? true : chance(50) ? below(100) : oneOf(NAMES);
    }
  }
  if (depth < 2 && chance(15)) service.sidecars = Array.from({ length: 1 + below(3) }, () => sampleService(depth + 1));
  if (chance(2)) service[oneOf(["replica", "port", "enviroment"])] = 1;
  return service;
}

function sampleUpload() {
  const file = { name: `${oneOf(NAMES)}-stack-${below(1000)}`, version: chance(3) ? 3 : oneOf([1, 2, 2, "2-beta"]) };
  if (chance(60)) file.owner = oneOf(NAMES) + (chance(5) ? " team" : "@example.org");
  if (chance(40)) file.labels = { tier: oneOf(["gold", "free"]), public: chance(50) };
  file.services = Array.from({ length: chance(2) ? 0 : 1 + below(5) }, () => sampleService(0));
  const source = JSON.stringify(file);
  return chance(1) ? source.slice(0, -2) : source;
}

function cores(services = []) {
  return services.reduce((sum, service) => sum + service.cpu * service.replicas + cores(service.sidecars), 0);
}

function bump(counts, key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function showTop(title, counts, limit) {
  const keys = [...counts.keys()].sort().sort((a, b) => counts.get(b) - counts.get(a));
  console.log(title);
  for (const key of keys.slice(0, limit)) console.log(`  ${counts.get(key)} ${key}`);
}

const uploads = Number(process.argv[2] ?? 100);
const byRule = new Map();
const byPlace = new Map();
const byMessage = new Map();
let unreadable = 0;
let accepted = 0;
let stored = 0;
let reserved = 0;

function receive(source) {
  let file;
  try {
    file = JSON.parse(source);
  } catch {
    unreadable++;
    return;
  }
  const errors = validate(SCHEMA, file);
  if (errors.length === 0) {
    accepted++;
    reserved += cores(file.services);
    stored += JSON.stringify(file).length;
  }
  for (const error of errors) {
    bump(byRule, error.rule);
    bump(byPlace, error.path.replace(/\d+/g, "*"));
    bump(byMessage, error.message);
  }
}

for (let i = 0; i < uploads; i++) receive(sampleUpload());

console.log(`${uploads} uploads: ${accepted} accepted, ${unreadable} unreadable`);
console.log(`${stored} characters stored, ${reserved} cores reserved`);
showTop("rules", byRule, 12);
showTop("places", byPlace, 8);
showTop("messages", byMessage, 8);
