import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** With "poke" it writes through a null pointer; otherwise it fills its heap. */
public class Failures {
  public static void main(String[] arguments) throws Exception {
    if (arguments[0].equals("poke")) {
      Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      ((sun.misc.Unsafe) field.get(null)).putInt(32, 1);
    }
    List<long[]> kept = new ArrayList<>();
    while (true) kept.add(new long[4096]);
  }
}
