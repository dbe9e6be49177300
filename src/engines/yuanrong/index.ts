import type { Engine } from "../engine.js";
import { yuanrongRequests } from "./dialect.js";
import { configReader } from "./node/config.js";
import { launchReader } from "./node/launch.js";
import { linkNodes } from "./node/link.js";
import { pythonReader } from "./python/reader.js";
import { review } from "./review.js";
import { countExclusive } from "./rules/count-exclusive.js";
import { tripletAmount } from "./rules/triplet-amount.js";
import { tripletBroad } from "./rules/triplet-broad.js";
import { tripletFormat } from "./rules/triplet-format.js";
import { tripletIncomplete } from "./rules/triplet-incomplete.js";
import { tripletRegex } from "./rules/triplet-regex.js";
import { yuanrongBundles } from "./rules/yuanrong-bundles.js";
import { yuanrongCollection } from "./rules/yuanrong-collection.js";
import { yuanrongCustomResources } from "./rules/yuanrong-custom-resources.js";
import { yuanrongDisk } from "./rules/yuanrong-disk.js";
import { yuanrongHostName } from "./rules/yuanrong-host-name.js";
import { yuanrongIgnoredSetting } from "./rules/yuanrong-ignored-setting.js";
import { yuanrongLiteralModel } from "./rules/yuanrong-literal-model.js";
import { yuanrongNodeAmount } from "./rules/yuanrong-node-amount.js";
import { yuanrongOverride } from "./rules/yuanrong-override.js";
import { yuanrongRange } from "./rules/yuanrong-range.js";
import { yuanrongService } from "./rules/yuanrong-service.js";
import { yuanrongSharedMemory } from "./rules/yuanrong-shared-memory.js";
import { servicesReader } from "./services.js";

export const yuanrong: Engine = {
  title: "openYuanrong",
  rules: [
    tripletFormat,
    tripletRegex,
    tripletBroad,
    tripletAmount,
    countExclusive,
    tripletIncomplete,
    yuanrongRange,
    yuanrongDisk,
    yuanrongBundles,
    yuanrongHostName,
    yuanrongLiteralModel,
    yuanrongService,
    yuanrongNodeAmount,
    yuanrongSharedMemory,
    yuanrongCollection,
    yuanrongCustomResources,
    yuanrongIgnoredSetting,
    yuanrongOverride,
  ],
  readers: [configReader, servicesReader, launchReader, pythonReader],
  requests: yuanrongRequests,
  link: linkNodes,
  review,
};
