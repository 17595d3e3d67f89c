-- A message may paste the header that "git log" prints for another commit. Its
-- Author line was read as a trailer, and credited the wrong person.

UPDATE annals_store.history_commit SET trailers = trailers - 'Author'
 WHERE trailers ? 'Author'
   AND regexp_replace(message, '\nAuthor:[^\n]*\n(Author)?Date:', '', 'g') !~* '\nAuthors?:';
