public class SumTest {
    @org.junit.Test
    public void addsOne() {
        org.junit.Assert.assertEquals(2, Sum.next(1));
    }
}
