/* What the two database protocols share: the text of statements, and those that have been prepared. */
#ifndef SINSP_MODEL_REQUESTS_PROTOCOLS_SQL_H
#define SINSP_MODEL_REQUESTS_PROTOCOLS_SQL_H

#include "model/requests/protocols/protocol.h"

#define PREPARED_LIMIT 1024 /* of a conversation; later ones have no text */

enum sql_dialect {
    SQL_MYSQL,
    SQL_POSTGRES,
};

/* Whether the text starts as statements commonly do. */
enum guess sql_guess(struct scap_bytes text);

/* Sets the target to the statement without its literals and comments, and the method to its first word. */
void sql_describe(struct conversation *conversation, struct request *request, enum sql_dialect dialect,
                  struct scap_bytes text, bool is_cut);

/* `prepared` starts as all zero. This one keeps the request's description. */
void sql_prepare(struct conversation *conversation, struct id_map *prepared, int64_t id,
                 const struct request *request);
/* Describes the request as that statement, or as an EXECUTE of nothing if it is not known. */
void sql_execute(struct conversation *conversation, const struct id_map *prepared, int64_t id,
                 struct request *request);
void sql_forget(struct conversation *conversation, struct id_map *prepared, int64_t id);
void sql_forget_all(struct conversation *conversation, struct id_map *prepared);

#endif
