// What openYuanrong's rules say of themselves. Its readers report under these ids.
import { WORKER_TRIPLET } from "../../../formats/topics.js";
import type { AnyRule } from "../../../model/finding.js";
import type { Entry } from "../../../value/node.js";
import { findNameFaults, findPatternInModel } from "../cards.js";

/** Where the facts in a rule's explanation come from. */
const VERIFIED_VERSION = "Checked against the source of openYuanrong 0.7.0.dev (August 2026).";

export const RULES: readonly AnyRule[] = [
  {
    id: "triplet-format",
    on: WORKER_TRIPLET,
    check: (entry: Entry) => findNameFaults([entry], "worker"),
    severity: "error",
    fixable: "unsafe",
    summary: "A device name that is not `NPU/<chip>/<type>` or `GPU/<chip>/count`",
    explanation:
      "openYuanrong takes a name for cards if splitting it at `/` gives exactly three parts, whatever they are. Any other name is " +
      "a plain resource, which no node has. The vendor is `NPU` or `GPU`, and the type is `count`, `HBM`, `latency` " +
      `or \`stream\`, all in that letter case. For GPUs its guide allows only \`count\`, while its API reference and its code allow all four, so the others are a warning. ${VERIFIED_VERSION}`,
  },
  {
    id: "triplet-regex",
    severity: "error",
    summary: "A chip pattern that does not compile, can never match, or has a dead branch",
    explanation:
      "openYuanrong compiles the vendor, the slash and the chip together as one C++ `std::regex`, and matches it " +
      "against the whole of a node's `NPU/<model>`. So a `^` in the chip never matches, `A|B` means `NPU/A` or a " +
      "bare `B`, and a lone `*` repeats the slash. A pattern that does not compile gets the request refused: " +
      "`std::regex` has no lookbehind, named groups, inline flags or `\\p`. Checked against libstdc++ 12 and the " +
      "source of openYuanrong 0.7.0.dev (August 2026).",
    fixable: "safe",
  },
  {
    id: "triplet-broad",
    severity: "warning",
    summary: "A match-all chip pattern where the cluster has several models of that vendor",
    explanation:
      "A pattern such as `.+` lets openYuanrong place a function on any model, including one that its code was not " +
      "built for or that has too little memory. The guide advises caution. With only one model of that vendor in " +
      `the cluster there is no finding. ${VERIFIED_VERSION}`,
    crossFile: true,
  },
  {
    id: "triplet-amount",
    severity: "error",
    summary: "A request for 0 or less of a triplet, or for a fractional `count` above 1",
    explanation:
      "openYuanrong refuses a request in which any triplet's amount is 0 or less. A `count` of 1 or more takes whole " +
      `cards, so it must be whole. From 0.0001 up to 1, it takes that share of one card. A bundle may ask for 0. ${VERIFIED_VERSION}`,
  },
  {
    id: "count-exclusive",
    severity: "error",
    summary: "A request with `count` beside `HBM`, `latency` or `stream`",
    explanation:
      "A request takes cards by `count`, or part of one card by `HBM`, `latency` and `stream`. openYuanrong refuses " +
      `one that does both, even if the keys name different vendors or chips. It does not check a bundle, so there this is a warning. ${VERIFIED_VERSION}`,
  },
  {
    id: "triplet-incomplete",
    severity: "error",
    summary: "A request without `count` that has some but not all of `HBM`, `latency` and `stream`",
    explanation:
      "Without `count`, openYuanrong refuses a request unless it has all of `HBM`, `latency` and `stream`. The three " +
      "describe one card, so they should have the same chip pattern. Nothing checks that they do, and differing " +
      `patterns are a warning. So is a missing type in a bundle, which openYuanrong does not check. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-range",
    severity: "warning",
    crossFile: true,
    summary: "A `cpu` or `memory` outside the range that openYuanrong accepts",
    explanation:
      "`cpu` is in millicores and `memory` in MB. The documented ranges are 300 to 16000 and 128 to 1073741824, and a " +
      "request outside them is refused. A node's own `function_proxy.args.max_instance_cpu_size` and its like take " +
      "their place. It is a warning because a deployment can change them where no file shows it, and the `yr` " +
      `command sets both minimums to 0. A request with a triplet is not checked. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-limit",
    severity: "error",
    summary: "A `cpu_limit`, `mem_limit` or `max_instances` below what the function asks for",
    explanation:
      "A limit caps what a function's container may use, and 0 stands for the amount that it asks for. Python's " +
      "`options()` and C++'s `Options()` throw if a limit is negative or below that amount, which is 500 if it is " +
      `not set. Nothing checks the bounds on instances, so crossing those is a warning. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-disk",
    severity: "error",
    summary: "A request for a `disk` of 0",
    explanation:
      "openYuanrong skips a custom resource whose amount is 0, with one exception: `disk`, which is in GB, must be " +
      `above 0 or a function that asks for no cards is refused. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-disk-size",
    severity: "warning",
    crossFile: true,
    summary: "A request for more `disk` than any node's largest disk has",
    explanation:
      "A node declares its disks in `function_agent.args.disk_resources`, and a request takes all of its GB from one " +
      "of them. Only the `Disk` plugin compares the two, and it is not among the default `values.fs.schedule_plugins`. " +
      `With it, the request is never scheduled, which is an error. Without it, the function runs with nothing reserved. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-bundles",
    severity: "error",
    summary: "A resource group with resources outside its bundles",
    explanation:
      "A resource group reserves what its bundles list, and has no resources of its own. A `cpu`, `memory` or map of " +
      `resources beside \`bundles\` would be lost. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-bundle-index",
    severity: "error",
    summary: "A `bundle_index` that its resource group does not have",
    explanation:
      "Bundles are numbered from 0, and -1 stands for any of them. A lower index is refused, and a function with one " +
      `past the last bundle is never scheduled. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-strategy",
    severity: "warning",
    fixable: "unsafe",
    summary: "A resource group's strategy that openYuanrong does not know",
    explanation:
      "The strategies are `PACK`, `SPREAD`, `STRICT_PACK` and `STRICT_SPREAD`, in capitals. Any other name is taken " +
      `for no strategy, without a word, and the bundles may then land on any nodes. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-function-group",
    severity: "error",
    summary: "A function group whose size does not divide into its bundles",
    explanation:
      `\`create_function_group\` raises unless its options have a \`scheduling_affinity_each_bundle_size\` above 0 that divides ` +
      `\`group_size\`. The scheduler refuses a group of more than 256. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-host-name",
    severity: "warning",
    fixable: "unsafe",
    summary: "CPU or memory under a name that openYuanrong does not read in that place",
    explanation:
      "A bundle of a resource group spells them `CPU` and `Memory`; there, `cpu` and `memory` are custom resources. " +
      "A function's options spell them `cpu` and `memory`, and those always win over a `CPU` or `Memory` among its " +
      `custom resources, even at their default of 500. A misspelt keyword of \`InvokeOptions\` raises, which is an error; a ` +
      `misspelt attribute, or key of a services file, does nothing. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-literal-model",
    on: WORKER_TRIPLET,
    check: findPatternInModel,
    severity: "warning",
    summary: "A worker's card model that is written like a pattern",
    explanation:
      "Only a request's chip is a regular expression. A node reports each card under its exact model, so in a worker " +
      `file \`NPU/Ascend.*/count\` is a model whose name ends with a dot and a star. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-service",
    severity: "warning",
    summary: "A function's resources in `services.yaml` that openYuanrong cuts short, rejects or ignores",
    explanation:
      "openYuanrong reads only the leading digits of a function's `cpu` and `memory`, so `1Gi` is 1 MB and `0.5` is 0. " +
      "Its loader rejects the file if a function has more than 4000 millicores or 16000 MB, or a `minInstance` above " +
      "its `maxInstance`, and ignores " +
      `\`customResources\`. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-node-amount",
    severity: "error",
    fixable: "unsafe",
    summary: "A node's size, such as `cpu_num`, or a bound on its functions' sizes, that is not a usable number",
    explanation:
      "`cpu_num` is in millicores, up to 1000000, and the other two are in MB. `yr start` pastes each into a TOML " +
      `template, so \`4000\` and \`"4000"\` both work, and \`"8GB"\` stops the node from starting. An amount so ` +
      "small that it looks like cores or GB is a warning. The same holds for `max_instance_cpu_size` and its like, " +
      `where a minimum above its maximum leaves no size that a function may have. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-shared-memory",
    severity: "error",
    summary: "A node's shared memory that is not below its whole memory",
    explanation:
      "`shared_memory_num` is the part of `memory_num` that is kept for data objects, and functions get the rest. " +
      `It must be below the whole, and is a third by default. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-collection",
    severity: "error",
    fixable: "unsafe",
    summary: "An unknown `npu_collection_mode` or collector, or a `gpu_collection_enable` that is not true or false",
    explanation:
      "A node detects its cards when it starts. `npu_collection_mode` is `count`, `hbm`, `sfmd`, `topo`, `all` (the " +
      "default) or `off`. With any other value the node starts, says nothing, and offers no NPU. " +
      `\`gpu_collection_enable\` is \`true\` or \`false\` (the default), and the agent refuses anything else. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-custom-resources",
    severity: "error",
    summary: "A node's `custom_resources` or `disk_resources` that is not the JSON text that the agent expects",
    explanation:
      "The agent parses this string as JSON. If that fails, or an amount is not a number, it only writes a line to " +
      "its log, and the node starts without the resources. A TOML table fails too, since `yr start` passes it on in " +
      `Python's notation. A disk needs a name, mount points and a size such as "40G". ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-ignored-setting",
    severity: "warning",
    fixable: "unsafe",
    summary: "A node's resource setting that is misspelt, or sits where openYuanrong does not look",
    explanation:
      "`yr start` accepts any key. The amounts belong under `values`, and the collection settings and " +
      "`custom_resources` under `function_agent.args`. With `--function-proxy-merge-process-enable` no separate agent " +
      `runs, and those belong under \`function_proxy.args\`. ${VERIFIED_VERSION}`,
  },
  {
    id: "yuanrong-override",
    severity: "error",
    summary: "A `yr start -s` that is not a TOML key and value, or that repeats a key",
    explanation:
      "`yr start` joins all its `-s` arguments into one TOML document, and stops if that does not parse. So text needs " +
      `quotes that survive the shell, and no key may come twice. ${VERIFIED_VERSION}`,
  },
];
