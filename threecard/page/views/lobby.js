import * as lobby from "../lobby/lobby.js";

export const showLobby = lobby.showLobby;
