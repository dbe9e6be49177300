// Asks Spark's jars for its config entries and for YARN's properties, and prints them as JSON. It starts nothing.
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.ConfigEntry$;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

public class SparkEntries {
  static final List<String> PROBES = List.of("-1", "0", "1", "2", "1000", "0.5", "1.5", "1g", "1min", "true", "x");
  static final Pattern KEY = Pattern.compile("spark\\.[a-zA-Z][\\w.]+");

  public static void main(String[] arguments) throws Exception {
    var named = new TreeSet<String>();
    for (File jar : new File(arguments[0]).listFiles((folder, name) -> name.startsWith("spark-"))) scan(jar, named);
    var entries = new TreeMap<String, Object>();
    for (ConfigEntry<?> entry : ConfigEntry$.MODULE$.knownConfigs().values()) entries.put(entry.key(), describe(entry));
    var spark = Map.of("version", org.apache.spark.package$.MODULE$.SPARK_VERSION(), "entries", entries, "named", named);
    var yarn = Map.of("version", VersionInfo.getVersion(), "properties", yarnProperties());
    System.out.println(new ObjectMapper().writeValueAsString(Map.of("spark", spark, "yarn", yarn)));
  }

  /** An entry is registered when its object is initialised. Older keys are only strings in the code that reads them. */
  static void scan(File file, Set<String> named) throws Exception {
    try (var jar = new JarFile(file)) {
      for (var entry : Collections.list(jar.entries())) {
        String name = entry.getName();
        if (!name.endsWith(".class") || !name.startsWith("org/apache/spark")) continue;
        String text = new String(jar.getInputStream(entry).readAllBytes(), StandardCharsets.ISO_8859_1);
        for (var match = KEY.matcher(text); match.find(); )
          if (text.charAt(match.start() - 1) == match.group().length() && text.charAt(match.start() - 2) == 0) named.add(match.group());
        if (name.endsWith("$.class") && text.contains("internal/config/ConfigBuilder;"))
          Class.forName(name.replace('/', '.').replaceAll("\\.class$", ""));
      }
    }
  }

  /** An entry does not say what its type or its range is, so it is given a few values to convert. */
  static Map<String, Object> describe(ConfigEntry<?> entry) {
    var converted = new TreeMap<String, Object>();
    for (String probe : PROBES) {
      try {
        Object value = entry.valueConverter().apply(probe);
        if (value instanceof Option<?> option) value = option.get();
        converted.put(probe, List.of(value.getClass().getSimpleName(), value.toString()));
      } catch (Exception refused) {
        converted.put(probe, null);
      }
    }
    var aliases = CollectionConverters.asJava(entry.alternatives());
    return Map.of("since", entry.version(), "default", String.valueOf(entry.defaultValueString()), "aliases", aliases, "converted", converted);
  }

  static Map<String, String> yarnProperties() throws Exception {
    var properties = new TreeMap<String, String>();
    for (Field field : YarnConfiguration.class.getFields())
      if (field.get(null) instanceof String name && name.startsWith("yarn.")) properties.put(name, null);
    var defaults = new Configuration(false);
    defaults.setAllowNullValueProperties(true);
    defaults.addResource("yarn-default.xml");
    for (var property : defaults) properties.put(property.getKey(), defaults.getRaw(property.getKey()));
    return properties;
  }
}
