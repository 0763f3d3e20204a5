-- A `name_key` without its spaces, accents and strokes, to find a name that was typed from memory.
-- The key is decomposed already. An index holds the results, so a change needs a new function.
CREATE FUNCTION bare_name(name_key text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN translate(
    regexp_replace(name_key, '[ \u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]', '', 'g'),
    'đðħıłøŧ', 'ddhilot'
);
