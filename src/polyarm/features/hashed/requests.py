"""A request, which is a context and the arms on offer with their features, as one array of floats.

It stands where a context's vector would, so every learner hands it on unread. An arm is known by its place in it.

After the header come entries of four numbers: the context's, then each arm's, which start with the arm's name. A
vector's numbers follow its entry. A *term* is one way of reading one feature, such as a text's words. The context's
terms and the arms' are numbered apart.
"""

ENTRY = 4
# The header: the request's length, and its count of arms.
LENGTH, ARMS = range(2)
# The places in an entry.
KIND, TERM, KEY, AMOUNT = range(ENTRY)
# The kinds of entry. A NAME or a VALUE has a hash as its key. A NUMBER is its amount. A VECTOR has its length as its
# amount, and as its key the first of the columns that are set aside for its statistics.
NAME, VALUE, NUMBER, VECTOR = range(4)
# A hash's lowest bits tell apart values that match, such as Nike and nike. The rest, for a whole number, are its own.
EXACT_BITS, LIKENESS = 16, 2**36 - 1
# The two sides of a request.
CONTEXT, ARM = range(2)
# Term 0 of each side is a constant, and term 1 the arm's name.
CONSTANT_TERM, NAME_TERM, FIRST_TERM = range(3)
# A number is read as a line, as a coarse and a fine curve and, if it is whole, as a category.
NUMBER_TERMS = 4
