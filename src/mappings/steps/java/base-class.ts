/**
 * Informatica's snippet API, and the Java side of the protocol in `engine/snippet.ts`. Names begin with `$`, so that
 * users' fields and helpers cannot shadow them. An input row is the values of the input variables, then one character
 * for each field of the row: `1` where it is NULL.
 */
export const BASE_CLASS = String.raw`
abstract class Rows$ {
  private java.io.Writer $out;
  private java.util.List<String> $fields, $ports;
  private int $inputs;
  private String $row;
  private String[] $given = {}, $loaded;
  private boolean[] $nulled;

  abstract void $load(int port, String text);
  abstract String $save(int port);
  abstract void $onInputRow() throws Exception;
  abstract void $onEndOfData() throws Exception;

  void $run(String[] args) throws Exception {
    java.io.BufferedReader in = java.nio.file.Files.newBufferedReader(java.nio.file.Paths.get(args[0]));
    $out = java.nio.file.Files.newBufferedWriter(java.nio.file.Paths.get(args[1]));
    $fields = java.util.Arrays.asList($parse(args[3]));
    $ports = new java.util.ArrayList<>(java.util.Arrays.asList($parse(args[4])));
    $inputs = $ports.size();
    $ports.addAll(java.util.Arrays.asList($parse(args[5])));
    $loaded = new String[$ports.size()];
    String ending = "[]";
    try {
      for (String line; (line = in.readLine()) != null; ) {
        $begin($parse(line));
        $onInputRow();
      }
      $begin(new String[$inputs + 2]);
      $onEndOfData();
      $out.close();
    } catch (Throwable failure) {
      ending = "[" + $json($row) + "," + $json(failure instanceof Failed$ ? "" + failure.getMessage() : failure.toString()) + "]";
    }
    java.nio.file.Files.writeString(java.nio.file.Paths.get(args[2]), ending);
    System.exit(0);
  }

  private void $begin(String[] given) {
    $given = given;
    $row = given[0];
    $nulled = new boolean[$ports.size()];
    for (int port = 0; port < $ports.size(); port++) {
      $load(port, port < $inputs ? given[port + 1] : null);
      if (port < $inputs) $loaded[port] = $save(port);
    }
  }

  /** An input that the snippet left alone goes on exactly as it came. */
  private String $value(int port) {
    String text = $save(port);
    if ($nulled[port]) return null;
    return port < $inputs && java.util.Objects.equals(text, $loaded[port]) ? $given[port + 1] : text;
  }

  private static int $find(java.util.List<String> names, String name) {
    int exact = names.indexOf(name);
    for (int index = 0; exact < 0 && index < names.size(); index++) if (names.get(index).equalsIgnoreCase(name)) return index;
    return exact;
  }

  public void generateRow() {
    StringBuilder line = new StringBuilder("[").append($json($row));
    for (int port = 0; port < $ports.size(); port++) line.append(',').append($json($value(port)));
    try {
      $out.append(line).append("]\n");
    } catch (java.io.IOException failure) {
      throw new java.io.UncheckedIOException(failure);
    }
    java.util.Arrays.fill($nulled, false);
  }

  public boolean isNull(String name) {
    int port = $find($ports, name), field = $find($fields, name);
    if (field < 0 && port < 0) throw new Failed$("isNull: there is no field \"" + name + "\"");
    if (port >= 0 && (port < $inputs || field < 0)) return $value(port) == null;
    return $row == null || $given[$inputs + 1].charAt(field) == '1';
  }

  public void setNull(String name) {
    int port = $find($ports, name);
    if (port < 0) throw new Failed$("setNull: there is no field \"" + name + "\"");
    $nulled[port] = true;
  }

  public void failSession(String reason) { throw new Failed$(reason); }
  public void logInfo(String message) { System.out.println(message); }
  public void logError(String message) { System.err.println(message); }

  static long $millis(String text) {
    String moment = text.length() == 10 ? text + "T00:00" : text.replace(' ', 'T');
    java.time.format.DateTimeFormatter iso = java.time.format.DateTimeFormatter.ISO_DATE_TIME;
    return java.time.Instant.from(iso.withZone(java.time.ZoneId.systemDefault()).parse(moment)).toEpochMilli();
  }

  static String $moment(long millis) { return java.time.Instant.ofEpochMilli(millis).toString(); }

  static String $plain(Object value) {
    if (value instanceof java.math.BigDecimal) return ((java.math.BigDecimal) value).toPlainString();
    return value == null ? null : value.toString();
  }

  private static String $json(String text) {
    if (text == null) return "null";
    StringBuilder json = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') json.append('\\').append(String.format("u%04x", (int) c));
      else json.append(c);
    }
    return json.append('"').toString();
  }

  /** A JSON array of strings and nulls. */
  private static String[] $parse(String json) {
    java.util.List<String> values = new java.util.ArrayList<>();
    for (int at = 1; at < json.length() - 1; at++) {
      if (json.charAt(at) == 'n') values.add(null);
      if (json.charAt(at) != '"') continue;
      StringBuilder text = new StringBuilder();
      for (char c; (c = json.charAt(++at)) != '"'; text.append(c)) {
        if (c != '\\') continue;
        c = json.charAt(++at);
        if (c == 'u') c = (char) Integer.parseInt(json.substring(at + 1, (at += 4) + 1), 16);
        else if ("bfnrt".indexOf(c) >= 0) c = "\b\f\n\r\t".charAt("bfnrt".indexOf(c));
      }
      values.add(text.toString());
    }
    return values.toArray(new String[0]);
  }

  static class Failed$ extends RuntimeException {
    Failed$(String reason) { super(reason); }
  }
}`;
