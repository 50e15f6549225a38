class Sum {
    static int next(int n) {
        return n + 1;
    }
}
