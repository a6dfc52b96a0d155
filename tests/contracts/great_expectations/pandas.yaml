# Written by record.py from Great Expectations 1.25.0: a verdict for each expectation.
- empty: pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass none none fail fail pass pass pass pass fail fail fail fail fail fail pass pass fail fail pass fail fail pass fail pass fail
  all null: fail fail fail pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass none none fail fail pass pass pass pass fail fail fail fail fail fail pass pass fail fail pass fail fail fail fail fail fail
  clean: pass pass pass pass fail fail pass fail fail pass pass fail fail fail fail fail pass pass pass pass fail none none fail fail pass pass pass pass pass fail pass fail pass pass pass fail pass fail fail fail fail pass fail pass fail
  with nulls: fail pass fail pass fail pass pass fail pass pass pass pass pass pass pass fail pass pass pass pass pass none none fail fail pass pass pass pass pass fail pass pass pass fail pass pass pass fail fail fail fail fail fail fail fail
  repeats: fail pass fail pass fail fail fail fail fail pass fail fail fail fail pass fail fail fail fail pass fail none none pass fail pass fail pass fail pass fail fail fail fail pass fail fail pass pass fail fail fail fail fail fail fail
  seven of ten: pass pass pass pass fail fail fail fail fail pass fail fail fail fail fail fail fail fail pass pass fail none none pass fail pass fail fail fail pass fail fail fail fail pass fail fail fail pass fail fail fail pass fail pass fail
- empty: pass pass pass pass pass fail fail fail
  fractions: fail pass pass pass pass pass pass pass
  zeros: pass fail pass pass fail fail fail fail
  infinite: pass pass fail fail pass pass pass fail
  not a number: fail pass pass pass pass pass pass pass
- empty: pass pass pass pass none pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass
  all null: fail pass pass pass none pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass
  words: fail pass pass pass none pass pass pass fail pass fail fail pass pass fail fail fail fail fail fail pass
  mixed: fail pass fail fail none fail fail pass fail pass fail pass fail fail fail fail fail fail fail pass pass
  blank: pass pass fail fail none fail fail fail fail fail fail pass fail fail pass fail fail pass fail fail pass
  spaces: pass pass fail pass none pass fail pass fail pass fail fail pass pass pass fail fail fail fail fail pass
  accents: pass pass fail pass none fail fail fail fail pass pass pass fail fail pass pass fail pass pass pass pass
  line break: pass pass fail pass none pass fail pass fail pass fail fail fail pass pass fail pass fail fail fail pass
  digits: pass pass fail pass none fail fail fail pass pass pass pass fail fail fail pass fail pass pass pass pass
- empty: pass pass pass pass pass
  padded: pass fail fail fail fail
  unpadded: pass fail fail fail fail
  no such day: fail fail fail fail fail
  trailing space: fail fail fail fail fail
  with a time: fail pass fail fail fail
  month name: fail fail pass fail fail
  lower case: fail fail pass fail fail
  no year: fail fail fail fail fail
  compact: fail fail fail fail pass
- empty: pass
  valid: pass
  word: fail
  blank: fail
  trailing comma: fail
  two values: fail
  single quotes: fail
  not a number: pass
- empty: pass pass fail fail
  all null: pass pass fail fail
  days: pass fail none none
- empty: pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass pass
  all null: pass pass pass pass fail pass pass pass fail pass pass pass fail pass pass pass pass fail fail pass pass pass fail pass pass pass fail
  greater: pass pass pass pass pass fail fail fail fail pass fail fail fail pass pass pass pass pass pass pass pass pass pass pass pass pass pass
  equal: fail pass fail fail fail pass pass pass fail pass fail fail fail pass pass pass pass pass pass fail fail fail fail pass pass pass fail
  second missing: fail fail fail pass fail fail fail fail fail fail pass pass fail pass pass pass pass pass pass pass pass pass pass fail pass pass fail
  first missing: fail fail fail fail fail fail pass pass fail fail fail fail fail pass pass pass pass pass pass fail fail fail fail fail pass pass fail
  half missing twice: fail fail fail fail fail fail fail fail fail fail fail fail fail fail pass fail pass fail fail pass pass pass pass fail fail fail fail
  crossed: fail fail fail pass fail fail fail pass fail fail fail pass fail pass pass pass pass pass pass pass pass pass fail fail fail pass fail
  repeats: fail pass pass fail fail fail fail fail fail pass fail fail fail fail pass fail fail fail pass fail pass fail fail pass pass pass fail
- empty: pass pass
  one missing: pass pass
  two missing: pass fail
  blank or missing: pass pass
  missing twice: fail pass
- empty: fail pass fail fail pass
  all null: fail pass fail fail pass
  two and a null: pass fail pass fail fail
  case and blanks: pass fail fail pass fail
