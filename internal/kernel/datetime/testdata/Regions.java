import java.time.*;
import java.time.format.*;
import java.util.*;

/** Prints regions.txt. Run it on the JDK that Spark uses: java testdata/Regions.java > regions.txt */
class Regions {
  public static void main(String[] args) {
    System.out.println("# Written by testdata/Regions.java on Java " + Runtime.version().feature() + ". The names are Unicode CLDR's.");
    var byRules = new LinkedHashMap<Object, List<String>>();
    var byNames = new LinkedHashMap<String, List<String>>();
    var meanings = new TreeMap<String, String>();
    for (var id : new TreeSet<>(ZoneId.getAvailableZoneIds())) {
      if (id.startsWith("SystemV/")) continue;
      byRules.computeIfAbsent(ZoneId.of(id).getRules(), k -> new ArrayList<>()).add(id);
      var names = new ArrayList<String>();
      for (int style : new int[] {TimeZone.SHORT, TimeZone.LONG}) {
        for (boolean summer : new boolean[] {false, true}) {
          var name = TimeZone.getTimeZone(id).getDisplayName(summer, style, Locale.US);
          names.add(name);
          var parser = DateTimeFormatter.ofPattern(style == TimeZone.SHORT ? "z" : "zzzz", Locale.US);
          if (!name.startsWith("GMT")) meanings.computeIfAbsent(style + "\t" + name, k -> ZoneId.from(parser.parse(name)).getId());
        }
      }
      byNames.computeIfAbsent(String.join("\t", names), k -> new ArrayList<>()).add(id);
    }
    byNames.forEach((names, ids) -> System.out.println("names\t" + String.join(" ", ids) + "\t" + names));
    byRules.values().stream().filter(ids -> ids.size() > 1).forEach(ids -> System.out.println("same\t" + String.join(" ", ids) + "\t"
        + ZoneId.of(ids.get(0)).getRules().getOffset(Instant.parse("1000-01-01T00:00:00Z")).getTotalSeconds()));
    meanings.forEach((name, id) -> System.out.println("means\t" + id + "\t" + name));
  }
}
